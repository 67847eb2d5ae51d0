"""Verdict method 1. Released reports depend on these rules, so they never change."""
