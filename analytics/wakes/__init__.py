"""Matched wake analysis: what follows treatment events, beside what follows similar controls."""
