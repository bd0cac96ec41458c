"""Checks on the records behind a ward list. Each finds faults; `safeguards` decides whom they touch."""
