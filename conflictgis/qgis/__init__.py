"""A QGIS project for the loaded data."""
