"""How good predictions are: pure functions of arrays, with y as 0 or 1 and risk as a probability."""
