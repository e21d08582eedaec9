import threading
from http.server import ThreadingHTTPServer

import pytest

from tests.chat.mock_server import KEY, Handler, make_completion


@pytest.fixture
def start_server(monkeypatch, tmp_path):
    servers = []

    def start_server():
        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.requests, server.get_response = [], lambda _: make_completion()
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server

    monkeypatch.setenv("STEERSUM_HOME", str(tmp_path))
    monkeypatch.delenv("STEERSUM_API_KEY", raising=False)
    yield start_server
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture
def server(start_server, monkeypatch):
    server = start_server()
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return server
