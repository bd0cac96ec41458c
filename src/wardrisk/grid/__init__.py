"""The paper's factorial experiment: every search, score, start and feature set, over repeated random splits."""
