"""Assessments, and lean protocols."""
