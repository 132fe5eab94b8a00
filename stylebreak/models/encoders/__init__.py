"""Encoders: from segments to embeddings."""
