"""Measures: takes a request and returns a report. It prints nothing, and knows no flags."""
