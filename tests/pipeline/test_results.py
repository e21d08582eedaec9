"""What a registered method or a user's function returns."""

import numpy as np
import pytest

import steersum as ss
from steersum.methods import METHODS, Method, Summary
from steersum.settings import Settings

DOCS = [ss.Document("a", "The kiln fires the clay."), ss.Document("b", "The glaze melts in the kiln.")]


@pytest.fixture
def register_method(monkeypatch):
    def register_results(results):
        def yield_results(requests, settings: Settings):
            for index, request in enumerate(requests):
                yield index, results[request.doc.id]

        monkeypatch.setitem(METHODS, "mine", Method(lambda: yield_results))

    return register_results


@pytest.mark.parametrize(
    ("result", "expected_error"),
    [
        (Summary("Clay.", extra={"terms": {"clay"}}), "set, which is not JSON serializable"),
        (Summary(None), "`text` is NoneType"),
        (Summary("Clay.", read="all"), "`read` is str"),
        (Summary("Clay.", extra=None), "`extra` is NoneType"),
        (Summary("Clay.", ended="done"), "ended='done'"),
        (Summary("", ended="failed"), "requires extra['error']"),
        (Summary("Clay.", extra={"warnings": "Short."}), "must be a list of strings"),
        (["Clay."], "list; expected"),
    ],
)
def test_invalid_result_fails_only_its_row(register_method, tmp_path, result, expected_error):
    results = {"a": result, "b": Summary("Glaze.")}
    register_method(results)
    for method in ("mine", lambda doc, intent: results[doc.id]):
        rows = ss.summarize(DOCS, method, store=tmp_path / "store.sqlite")
        assert rows.ended.tolist() == ["failed", "complete"]
        assert expected_error in rows.error[0]


def test_numpy_values_are_stored(register_method, tmp_path):
    summary = Summary("Clay.", read=np.float32(50), extra={"score": np.float32(0.5), "ranks": np.arange(2)})
    for results in ({"a": summary}, {}):  # The second call can only succeed from the store.
        register_method(results)
        [row] = ss.summarize(DOCS[0], "mine", store=tmp_path / "store.sqlite").to_dict("records")
        assert (row["read"], row["score"], row["ranks"]) == (50, 0.5, [0, 1])
