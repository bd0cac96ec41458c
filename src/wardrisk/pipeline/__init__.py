"""The DVC pipeline: a workspace's files, and one module a stage."""
