"""Finds gaps: the periods in which a table's records, or an outcome's tests, stopped arriving. See docs/gaps.md."""
