"""The native launcher and its Python client."""
