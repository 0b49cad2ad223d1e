"""Uploading files: choosing them, matching their columns, and seeing what was read."""
