"""What is compared: binaries, commands and build identities."""
