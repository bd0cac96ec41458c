"""Whether a model in use is still working: its records, its variables, its cases and its alerts."""
