"""Default QGIS styles: what they are, how they are written as QML, and storing them in the database."""
