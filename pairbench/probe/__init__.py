"""Runs jobs and measures each run, through a small C launcher and its Python client."""
