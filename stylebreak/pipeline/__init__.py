"""From segments to a result: model selection, windows and decoding."""
