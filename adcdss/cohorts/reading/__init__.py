"""Files to one checked visit table. `reader.py` is the way in."""
