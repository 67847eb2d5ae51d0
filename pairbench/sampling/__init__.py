"""Decides which pair runs next, within the budget."""
