"""Exports results in other tools' formats, with one module for each."""
