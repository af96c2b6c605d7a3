"""One module per topic, with `compare(bench)`, which yields a Comparison for each baseline."""
