"""How deadly SCAD events are: count regressions, and a forest that warns of high severity."""
