"""Readers of what a run reported: its output, its phases and the results of its harness."""
