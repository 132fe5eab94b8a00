"""Runs over directories and JSON Lines, with resuming and Ray."""
