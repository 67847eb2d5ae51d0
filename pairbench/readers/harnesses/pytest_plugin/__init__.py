"""The folder that a shared run of pytest gets on its PYTHONPATH. Keep all else out of it."""
