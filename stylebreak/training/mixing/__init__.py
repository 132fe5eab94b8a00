"""Generating labelled documents from texts by known authors."""
