"""Long work: watching it, and the worker that does it."""
