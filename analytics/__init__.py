"""Jobs that read tables, fit models and write tables."""
