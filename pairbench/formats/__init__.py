"""The stored, versioned formats: the suite, the report, the bundle and the history."""
