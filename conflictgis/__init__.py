"""A PostGIS database of conflict events, with SQL-first analytics."""
