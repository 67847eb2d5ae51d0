"""Statistics and verdicts, as pure functions of raw runs.

`summary` turns runs into a report's outcome, and `outcomes` answers questions about one. The
verdict rules are in one package for each method, which only `methods` finds. All methods share the
other modules, so a change there must leave stored reports' verdicts as they are.
"""
