"""The sphere and the grid, as the SQL has them."""

EARTH_RADIUS_KM = 6371.0088
GRID_COLUMNS = 720
N_CELLS = GRID_COLUMNS * 360
