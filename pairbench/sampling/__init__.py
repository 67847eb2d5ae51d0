"""Schedules, budgets and fixtures. The executor and the clock are injected."""
