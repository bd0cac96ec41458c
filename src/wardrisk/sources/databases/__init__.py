"""Copies a database's tables into files, which are then read like any others."""
