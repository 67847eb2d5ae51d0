"""Verdict method 1. Released reports depend on these rules, so they never change.

Read from `rules`, the entry point. `judges` gives one cell its verdict. For the adaptive schedule,
`evidence` tests the whole and the time-sliced pairs, each through `finding`, `shift` and `betting`.
`sliceable` and `sliced_checks` decide whether time-sliced runs can be trusted.
"""
