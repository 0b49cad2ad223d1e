"""The clinic's own things: patients, visits, cases, flags, roles and settings."""
