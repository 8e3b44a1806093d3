"""Datasets as their owners ship them and as people keep them, read into one manifest."""
