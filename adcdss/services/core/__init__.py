"""What every service stands on: transactions, the role check, sessions, settings and the audit chain."""
