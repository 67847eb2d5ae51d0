"""Reads the results of benchmark harnesses that projects already have."""
