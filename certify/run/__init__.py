"""Runs targets: the catalogue's methods, and users' scripts, functions and notebooks."""
