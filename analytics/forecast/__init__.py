"""Forecasts of deaths per PRIO-GRID cell and month."""
