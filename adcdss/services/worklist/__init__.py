"""Flagged cases."""
