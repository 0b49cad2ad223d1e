"""One small declaration for each known layout."""
