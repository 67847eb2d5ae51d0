"""One module for each command, whose `main` takes its flags and returns the exit status."""
