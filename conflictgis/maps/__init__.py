"""Maps of a dyad or country: a figure for print, and a page for a browser."""
