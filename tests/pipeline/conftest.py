from dataclasses import replace

import pytest

from steersum.methods import METHODS, Summary


@pytest.fixture
def received_requests(monkeypatch):
    """The requests that reach `llm`, `lead` and `oracle`, which are replaced by a stub that counts them."""
    received = []

    def make_stub(settings_class):
        def record_requests(requests, settings: settings_class):
            for index, request in enumerate(requests):
                received.append(request)
                is_bad = request.doc.id == "bad"
                yield index, Summary.from_error("Bad.") if is_bad else Summary(str(len(received)))

        return lambda: record_requests

    for name in ("llm", "lead", "oracle"):
        stub = replace(
            METHODS[name], load_function=make_stub(METHODS[name].settings_class), load_sweep_function=None
        )
        monkeypatch.setitem(METHODS, name, stub)
    return received
