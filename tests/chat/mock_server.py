"""A mock chat server on 127.0.0.1. A test sets `server.get_response` to a function of the request body."""

import json
from http.server import BaseHTTPRequestHandler

import steersum as ss

KEY = "made-up-key-for-tests"
DOCS = [ss.Document(str(i), f"Pump {i} moves water. " * 100) for i in range(4)]


def make_completion(content="It pumps.", reason="stop", prompt_tokens=11, **message_fields):
    message = {"role": "assistant", "content": content, **message_fields}
    body = {
        "model": "m-2026-01",
        "system_fingerprint": "fp_1",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": prompt_tokens, "completion_tokens": 3},
    }
    return 200, body, {}


def make_error(status, code, message="No.", **headers):
    return status, {"error": {"message": message, "code": code}}, headers


def get_prompt(body):
    return body["messages"][0]["content"]


def call_api(docs=DOCS[:1], intent=None, **settings):
    return ss.summarize(docs, "api", intent, **{"model": "m"} | settings)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, body))
        status, response, headers = self.server.get_response(body)
        if status is None:  # Drop the connection.
            return
        data = (response if isinstance(response, str) else json.dumps(response)).encode()
        kind = "text/html" if isinstance(response, str) else "application/json"
        self.send_response(status)
        for name, value in {"Content-Type": kind, "Content-Length": len(data), **headers}.items():
            self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass
