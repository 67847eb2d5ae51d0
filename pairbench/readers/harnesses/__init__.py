"""Readers of benchmark harnesses, one module for each. `reader.py` says how to add one."""
