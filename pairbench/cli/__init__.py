"""The command line: flags in, a request out, and then the result printed."""
