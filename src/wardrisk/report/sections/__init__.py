"""One module a part of the study report, each with `blocks(results)`, which is empty where the part does not apply."""
