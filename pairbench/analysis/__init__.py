"""Statistics and verdict rules, as pure functions of raw runs."""
