"""Rejecting credentials in parameters, which are written to the manifest and the executed notebooks."""

import os
import re
from typing import Any

_KEY_VARIABLES = ("STEERSUM_API_KEY", "OPENAI_API_KEY")
_MIN_KEY_LENGTH = 12  # A shorter value is a placeholder for a local server, such as "EMPTY".
_SECRET_NAME = r"(?:api|secret|access)[_-]?key|(?:hf|auth|access|api|bearer)[_-]?token|password|authorization"
_SECRET_NAME_PATTERN = re.compile(rf"(?:^|[_-])(?:{_SECRET_NAME}|secret)$|^(?:key|token)$", re.IGNORECASE)
_SECRET_VALUE_PATTERN = re.compile(
    rf"""
      (?<![\w/-])(?:sk-|hf_|gsk_|AIza)(?=[\w-]{{0,200}}\d)[\w-]{{24,}}+(?![./])  # providers' formats
    | ://[^/\s:@]+:[^/\s@]+@  # a password in a URL
    | [?&](?:key|token)=\S
    | (?<![a-z])(?i:{_SECRET_NAME})["']?\s*[:=]\s*["']?[\w-]
    """,
    re.VERBOSE,
)


def reject_secrets(name: str, value: Any) -> None:
    """Raise a ValueError, which does not quote `value`, if it is or contains a credential at any depth."""
    if isinstance(value, dict):
        for key, item in value.items():
            reject_secrets(str(key), item)
    elif isinstance(value, list | tuple):
        for item in value:
            reject_secrets(name, item)
    elif value and not isinstance(value, bool) and _is_secret(name, str(value)):
        raise ValueError(
            f"The parameter {name} contains a key or password, which would be saved with the run. Remove it,"
            " and set the environment variable STEERSUM_API_KEY instead."
        )


def _is_secret(name: str, text: str) -> bool:
    keys = (os.environ.get(variable, "") for variable in _KEY_VARIABLES)
    if any(len(key) >= _MIN_KEY_LENGTH and key in text for key in keys):
        return True
    return bool(_SECRET_NAME_PATTERN.search(name) or _SECRET_VALUE_PATTERN.search(text))
