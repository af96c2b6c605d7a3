"""Validating one event source against another, after Stundal et al."""
