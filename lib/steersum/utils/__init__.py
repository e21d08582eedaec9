"""Validation, hashing and file helpers that every other package uses."""
