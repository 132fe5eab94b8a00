"""One training loop, driven by a recipe."""
