"""A synthetic hospital whose true risks are known."""
