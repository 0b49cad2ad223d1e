"""Cohorts, training, model versions and monitoring."""
