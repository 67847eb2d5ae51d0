"""Tell whether a change made a program slower, on a noisy machine."""

__version__ = "0.1.0"
