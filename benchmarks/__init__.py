"""Speed beside the alternatives (run.py), and the figures of each method (reproduce.py)."""
