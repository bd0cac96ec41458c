"""The DVC pipeline: a workspace's files, and one module for each stage."""
