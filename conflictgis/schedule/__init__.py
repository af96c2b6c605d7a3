"""`conflictgis run`: download, load and refresh from a file of sources."""
