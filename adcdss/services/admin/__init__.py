"""Settings, own measures, the audit log, and the installation itself."""
