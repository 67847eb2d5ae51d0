"""Turns the workloads of a suite into scenarios that are ready to run."""
