import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from importlib.resources import files
from pathlib import Path

import pytest

import steersum as ss
from steersum import Document, Intent
from steersum.methods import METHODS

TEXT = "Pumps move water through the plant. Valves stop the flow at night. Filters catch the sand."

# Written by release b132118 for the first sample paper and Intent(sentences=2), with these settings.
RELEASED_STORE = Path(__file__).parent / "data/store_b132118.sqlite"
RELEASED_SETTINGS = {
    "lead": {},
    "llm": {"model": "HuggingFaceTB/SmolLM2-135M-Instruct", "dtype": "float32"}
    | {"max_input_tokens": 128, "max_new_tokens": 6},
}


def test_cache_key_depends_on_settings(received_requests, tiny_chat, tmp_path):
    model_directory = shutil.copytree(tiny_chat, tmp_path / "model")

    def count_misses(doc=TEXT, **changes):
        received_requests.clear()
        settings = {"model": model_directory, "store": tmp_path / "store", "dtype": "float32"}
        ss.summarize(doc, "llm", **settings | changes)
        return len(received_requests)

    assert count_misses() == 1
    assert count_misses() == count_misses(Document("renamed", TEXT)) == count_misses(device="cpu") == 0
    for change in ({"model": tiny_chat}, {"quantization": "4bit"}, {"dtype": "bfloat16"}, {"seed": 1}):
        assert [count_misses(**change), count_misses(**change)] == [1, 0]
    assert count_misses(TEXT + " More.") == count_misses(intent=Intent(guidance=1.5)) == 1
    assert count_misses(store=None) == 1
    os.utime(model_directory / "model.safetensors", (0, 0))  # new weights in the same directory
    assert count_misses() == 1


def test_failed_summary_is_not_cached(received_requests, tmp_path):
    for _ in range(2):
        ss.summarize(Document("bad", "It fails."), "lead", store=tmp_path / "store")
    assert len(received_requests) == 2


def test_cache_hit_imports_neither_torch_nor_transformers(received_requests, tiny_chat):
    expected = ss.summarize(TEXT, "llm", model=tiny_chat, max_new_tokens=3).summary[0]
    code = f"""
import sys, steersum as ss
rows = ss.summarize({TEXT!r}, "llm", model={tiny_chat!r}, max_new_tokens=3)
print(rows.summary[0], {{"torch", "transformers"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == f"{expected} set()\n"


@pytest.mark.parametrize("method", RELEASED_SETTINGS)
def test_released_store_is_hit_until_version_changes(method, received_requests, tmp_path, monkeypatch):
    store_path = shutil.copy(RELEASED_STORE, tmp_path)
    paper = json.loads((files("steersum") / "samples/papers.jsonl").read_text("utf-8").splitlines()[0])
    doc = Document(paper["id"], paper["text"], paper["title"])

    def summarize_with_version(version):
        monkeypatch.setitem(METHODS, method, replace(METHODS[method], version=version))
        return ss.summarize(doc, method, Intent(sentences=2), store=store_path, **RELEASED_SETTINGS[method])

    released_rows = summarize_with_version(1)
    assert not received_requests
    assert len(released_rows.summary[0].split()) > 2
    assert released_rows.unmet_constraints[0] == (["sentences"] if method == "llm" else [])
    assert summarize_with_version(99).summary[0] == "1"
    assert summarize_with_version(1).equals(released_rows)  # The old row is still in the store.
