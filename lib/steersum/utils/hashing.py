"""Stable hashes, for cache keys and seeds."""

import hashlib
import json


def compute_hash(*values: object) -> str:
    """Return the SHA-256 of `values` as JSON. Store keys depend on this exact encoding."""
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()
