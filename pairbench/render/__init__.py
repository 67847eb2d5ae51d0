"""Words and lays out what `analysis` has decided.

Each view is one module: `terminal`, `markdown`, `html` (with `templates/`), `comment`,
`annotation`, `bisection`, `progress`, and each of `exports/`. The other modules hold the parts that
views share. What those return may contain users' text, which each view must escape for itself.
"""
