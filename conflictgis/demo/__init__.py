"""The whole job on a synthetic sample, in a database of its own."""
