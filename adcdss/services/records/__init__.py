"""Patients, their visits and their documents."""
