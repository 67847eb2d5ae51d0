"""The published history: what it admits and keeps, and the site that shows it."""
