"""One module per method, with `figures(bench)`, which returns a dict for JSON."""
