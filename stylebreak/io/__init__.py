"""File readers and atomic output."""
