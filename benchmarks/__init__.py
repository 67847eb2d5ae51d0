"""pairbench measured against its peers. docs/benchmarks.md has the commands and the figures."""
