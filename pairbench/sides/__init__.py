"""Prepares the sides that are compared: their checkouts, builds, binaries and identities."""
