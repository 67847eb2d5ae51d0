"""Verdict method 2: whole pairs, and pairs that share one CPU. docs/method.md has the reasons."""
