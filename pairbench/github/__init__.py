"""GitHub's events and REST API, for the commands and the publisher."""
