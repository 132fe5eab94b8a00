"""Scores, intervals, significance tests and the leak check."""
