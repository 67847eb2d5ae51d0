"""Results in other tools' formats, one module for each."""
