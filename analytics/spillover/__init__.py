"""Spillover: the stored flags."""
