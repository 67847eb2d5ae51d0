"""Profilers, and the other witnesses of why a time changed."""
