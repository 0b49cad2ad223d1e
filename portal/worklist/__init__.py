"""The parts of the Worklist, My cases and Meeting pages."""
