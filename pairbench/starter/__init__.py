"""What `pairbench init` writes: a first suite, and the workflows."""
