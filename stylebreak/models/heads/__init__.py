"""Heads: from embeddings to logits."""
