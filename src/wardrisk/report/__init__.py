"""Charts and pages. A page is a list of sections, each a list of blocks."""
