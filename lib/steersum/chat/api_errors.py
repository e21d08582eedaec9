"""Classifying the error responses of chat servers, each of which has its own wording."""

import re
from enum import Enum, auto


class ErrorKind(Enum):
    QUOTA_EXHAUSTED = auto()
    UNAUTHORIZED = auto()
    OUTPUT_LIMIT_TOO_HIGH = auto()  # The token limit alone is above the model's maximum.
    CONTEXT_OVERFLOW = auto()  # The prompt plus the token limit is above the context window.
    CONTENT_FILTERED = auto()
    TRANSIENT = auto()
    WRONG_ENDPOINT = auto()  # The URL or the model does not exist, or is forbidden.
    BAD_REQUEST = auto()


_QUOTA_PATTERN = re.compile(r"insufficient_quota|credit balance is too low", re.IGNORECASE)
_OUTPUT_LIMIT_PATTERN = re.compile(
    r"max_\w*tokens.{0,60}(too large|must be (<=|less than)|valid range|maximum allowed|exceeds)",
    re.IGNORECASE,
)
_PROMPT_PATTERN = re.compile(r"\b(inputs?|prompt|messages)\b", re.IGNORECASE)
_OVERFLOW_PATTERN = re.compile(
    r"context[_ ](length|size|window|limit)|maximum (model|prompt|input) length|request too large"
    r"|(prompt|input|string) (is )?too long|input token count|`inputs`.{0,40}must (be <=|have less than)",
    re.IGNORECASE,
)
_FILTER_PATTERN = re.compile(
    r"content[_ ](filter|policy|management)|invalid_prompt|moderation", re.IGNORECASE
)
_MODEL_PATTERN = re.compile(
    r"(invalid|unknown|unsupported)[_ ]model|valid model|server is pinned"
    r"|\bmodel( \S+)?[_ ](is |was |does )?not[_ ](found|exist|supported|available)",
    re.IGNORECASE,
)


class ApiError(Exception):
    """An error response. Its text has the status and the server's message, without credentials."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"HTTP {status}: {' '.join(message.split())[:300]}")
        self.status = status
        self.kind = classify_error(status, message)


def classify_error(status: int, message: str) -> ErrorKind:
    """The message decides where the status is ambiguous: a 429 or a 500 can also be a context overflow."""
    if status == 402 or _QUOTA_PATTERN.search(message):
        return ErrorKind.QUOTA_EXHAUSTED
    if status == 401:
        return ErrorKind.UNAUTHORIZED
    if _OUTPUT_LIMIT_PATTERN.search(message) and not _PROMPT_PATTERN.search(message):
        return ErrorKind.OUTPUT_LIMIT_TOO_HIGH
    if status == 413 or _OVERFLOW_PATTERN.search(message):
        return ErrorKind.CONTEXT_OVERFLOW
    if _FILTER_PATTERN.search(message):
        return ErrorKind.CONTENT_FILTERED
    if status in (408, 409, 429) or status >= 500:
        return ErrorKind.TRANSIENT
    if 300 <= status < 400 or status in (403, 404, 405) or _MODEL_PATTERN.search(message):
        return ErrorKind.WRONG_ENDPOINT
    return ErrorKind.BAD_REQUEST


def extract_error_message(body: object) -> str:
    """Join the strings in a JSON error `body`, except under "input", where FastAPI echoes the request."""
    if isinstance(body, dict):
        body = [value for key, value in body.items() if key != "input"]
    if isinstance(body, list):
        return " ".join(filter(None, map(extract_error_message, body)))
    return body if isinstance(body, str) else ""
