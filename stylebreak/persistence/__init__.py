"""The model directory, its migrations and the catalogue."""
