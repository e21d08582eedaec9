"""Batched decoding of token ids. Runs on Python 3.12, and knows nothing of documents."""
