"""One module a source. Each ends in the same checked tables."""
