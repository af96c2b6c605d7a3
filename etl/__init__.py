"""Files in, checked rows out: one module per source, one shared loader."""
