"""The HTTP client of an OpenAI-compatible server: its URL, its credentials and its retries."""

import logging
import os
import random
import re
import threading
import time
from base64 import b64encode
from collections.abc import Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from email.utils import parsedate_to_datetime
from itertools import count
from typing import Any
from urllib.parse import unquote, urlsplit

lazy import openai

from steersum.chat.api_errors import ApiError, ErrorKind, extract_error_message
from steersum.chat.completion import Completion, parse_completion

OPENAI_URL = "https://api.openai.com/v1"
CONNECT_TIMEOUT_SECONDS = 10
MAX_RETRY_AFTER_SECONDS = 3600
MAX_BACKOFF_SECONDS = 30
# The exceptions of httpx which mean that no request reached the server.
_UNREACHABLE_ERROR_NAMES = ("ConnectError", "ConnectTimeout", "ProxyError")
_LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "::1")
_URL_PATTERN = re.compile(r"(?P<scheme>https?://)(?:[^/?#]*@)?(?P<location>[\w.:\[\]-]+(?:/[^?#@\s]*)?)")

log = logging.getLogger(__name__)


def resolve_base_url(base_url: str | None) -> str:
    """Return `base_url`, or by default `OPENAI_BASE_URL` or OpenAI's, without a user name or password."""
    match = _URL_PATTERN.fullmatch(base_url or _get_environment_url())
    if not match:
        raise ValueError("base_url or OPENAI_BASE_URL must be like http://127.0.0.1:8000/v1, with no query.")
    return match["scheme"] + match["location"].rstrip("/")


class ChatCompletionClient:
    """A thread-safe client. The `OPENAI_` variables are sent only to the server that they describe."""

    def __init__(self, base_url: str, timeout: float, retries: int) -> None:
        self.base_url = base_url
        self.retries = retries
        self.stop_event = threading.Event()
        self.has_chat_response = False
        self._timeout = timeout

        environment_url = urlsplit(_get_environment_url())
        environment_origin = (environment_url.scheme, environment_url.netloc.rpartition("@")[2])
        is_environment_server = urlsplit(base_url)[:2] == environment_origin
        self.key_variable = "OPENAI_API_KEY" if is_environment_server else "STEERSUM_API_KEY"
        api_key = self._read_api_key()
        self._secrets = [api_key]
        headers: dict[str, Any] = {"Authorization": f"Bearer {api_key or 'none'}"}
        if not is_environment_server:
            headers = dict.fromkeys(_list_environment_headers(), openai.Omit()) | headers
        elif environment_url.username:
            user, password = unquote(environment_url.username), unquote(environment_url.password or "")
            token = b64encode(f"{user}:{password}".encode()).decode()
            self._secrets += [password or user, token]
            headers["Authorization"] = f"Basic {token}"

        self._client = openai.OpenAI(
            api_key=api_key or "none",
            base_url=base_url,
            default_headers=headers,
            timeout=openai.Timeout(timeout, connect=min(timeout, CONNECT_TIMEOUT_SECONDS)),
            max_retries=0,  # Its own retries cannot be interrupted, and refuse a Retry-After over 2 minutes.
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=urlsplit(base_url).hostname not in _LOOPBACK_HOSTS,  # Loopback bypasses any proxy.
            ),
        )

    def create_completion(self, prompt: str, parameters: dict[str, Any]) -> Completion:
        """Send `prompt` as one user message, and retry transient errors.

        Raises:
            ApiError: The server responded with an error.
            TimeoutError: The response timed out or was cut off.
            ConnectionError: `base_url` is unreachable or not a chat server, or asks to wait too long.
            CancelledError: `stop_event` was set.
        """
        request_body = {"messages": [{"role": "user", "content": prompt}], **parameters}
        for attempt in count():
            if self.stop_event.is_set():
                break
            is_last_attempt = attempt >= self.retries
            delay = min(0.5 * 2**attempt, MAX_BACKOFF_SECONDS) * random.uniform(0.75, 1)
            try:
                response = self._client.chat.completions.with_raw_response.create(
                    **request_body
                ).http_response
            except openai.APIStatusError as error:
                response = error.response
            except openai.APIConnectionError as error:
                if is_last_attempt:
                    raise self._convert_connection_error(error) from None
                self._wait_for_retry(delay)
                continue
            try:
                return self._parse_response(response)
            except ApiError as error:
                if error.kind is not ErrorKind.TRANSIENT or is_last_attempt:
                    raise
            self._wait_for_retry(parse_retry_after(response.headers) or delay)
        raise CancelledError

    def close(self) -> None:
        self.stop_event.set()
        self._client.close()

    def _read_api_key(self) -> str:
        api_key = os.environ.get(self.key_variable, "").strip()
        is_valid_header = re.fullmatch(r"[!-~]*", api_key)
        if not is_valid_header or (self.base_url == OPENAI_URL and not api_key):
            raise ValueError(
                f"Set {self.key_variable} to the key for {self.base_url}, or name another server in base_url."
            )
        return api_key

    def _parse_response(self, response: Any) -> Completion:
        try:
            body = response.json()
        except ValueError:
            body = response.text
        is_object = isinstance(body, dict)
        # A gateway such as OpenRouter reports its provider's error with status 200.
        if not response.is_success or (is_object and body.get("error") and not body.get("choices")):
            message = extract_error_message(body)
            for secret in filter(None, self._secrets):
                message = message.replace(secret, "[key]")
            raise ApiError(response.status_code, message)
        if not is_object or "choices" not in body:
            if self.has_chat_response:
                raise ApiError(502, "The response is not a chat completion.")
            raise ConnectionError(
                f"{self.base_url} returned no chat completion. base_url usually ends in /v1."
            )
        self.has_chat_response = True
        try:
            return parse_completion(body)
        except AttributeError, KeyError, TypeError:
            raise ApiError(502, "The chat completion is malformed.") from None

    def _convert_connection_error(self, error: Exception) -> OSError:
        if type(error.__cause__).__name__ in _UNREACHABLE_ERROR_NAMES:
            return ConnectionError(f"Cannot reach the chat server at {self.base_url}.")
        if isinstance(error, openai.APITimeoutError):
            return TimeoutError(f"No response within timeout={self._timeout:g} seconds.")
        return TimeoutError("The server closed the connection before it responded.")

    def _wait_for_retry(self, seconds: float) -> None:
        if seconds > MAX_RETRY_AFTER_SECONDS:
            raise ConnectionError(f"{self.base_url} asks to wait {seconds / 3600:.1f} hours. Run again then.")
        if seconds > MAX_BACKOFF_SECONDS:
            log.warning("%s asks to wait %.0f seconds before a retry.", self.base_url, seconds)
        self.stop_event.wait(seconds)


def parse_retry_after(headers: Mapping[str, str]) -> float | None:
    """Return the seconds to wait, from a header in milliseconds, in seconds, or as an HTTP date."""
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return max(0.0, parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time())
    return None


def _get_environment_url() -> str:
    return os.environ.get("OPENAI_BASE_URL", "").strip() or OPENAI_URL


def _list_environment_headers() -> list[str]:
    """Return the names of the headers that `openai` fills from environment variables."""
    custom_headers = re.findall(r"(?m)^\s*(\S+?)\s*:", os.environ.get("OPENAI_CUSTOM_HEADERS", ""))
    return ["OpenAI-Organization", "OpenAI-Project", *custom_headers]
