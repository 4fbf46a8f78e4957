"""Executes users' source with exact numbers."""
