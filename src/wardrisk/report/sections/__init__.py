"""One module for each part of the report. Its `blocks(results)` is empty where the part does not apply."""
