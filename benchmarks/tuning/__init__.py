"""The searches that chose the models' constants."""
