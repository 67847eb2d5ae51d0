"""GitHub's events and REST API. Only the commands import it."""
