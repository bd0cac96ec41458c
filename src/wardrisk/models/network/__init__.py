"""Discrete Bayesian networks: encoding, scores, searches, tables and exact prediction."""
