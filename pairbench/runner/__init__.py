"""Makes the runs of a prepared scenario, and records them."""
