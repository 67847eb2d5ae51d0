"""Publishes a result to a history, from a report file or from a GitHub workflow run."""
