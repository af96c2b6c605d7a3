"""Maps of a selection: a figure for print, and a page for a browser."""
