"""The stored, versioned contracts: the suite and the report."""
