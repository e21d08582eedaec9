"""Locating, loading and quantising models. Runs on Python 3.12, and knows nothing of documents."""
