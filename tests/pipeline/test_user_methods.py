import sqlite3
from contextlib import closing
from functools import partial

import pytest

import steersum as ss
from steersum import Document, Intent
from steersum.pipeline.fingerprint import compute_fingerprint

TEXT = "Pumps move water through the plant. Valves stop the flow at night. Filters catch the sand."


def compile_function(source):
    """Return the function `run` of `source`, as a notebook cell would define it."""
    namespace = {"__name__": "__main__"}
    exec(f"import functools, os, random, re\nimport steersum as ss\n{source}", namespace)
    return namespace["run"]


def count_stored_rows(path):
    if not path.exists():
        return 0
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT count(*) FROM summaries").fetchone()[0]


def select_last_sentences(doc, intent, separator=" "):
    return separator.join(ss.split_sentences(doc.text)[-intent.sentences :])


def test_function_is_a_method_and_is_cached(tmp_path):
    for _ in range(2):
        rows = ss.summarize(TEXT, select_last_sentences, Intent(sentences=1), store=tmp_path / "store")
        assert (rows.method[0], rows.summary[0]) == ("select_last_sentences", "Filters catch the sand.")
        assert count_stored_rows(tmp_path / "store") == 1
    rows = ss.summarize(TEXT, partial(select_last_sentences, separator="|"), Intent(sentences=2))
    assert rows.summary[0] == "Valves stop the flow at night.|Filters catch the sand."


@pytest.mark.parametrize(
    "source",
    [
        "def run(doc, intent): return doc.text[:SIZE]",
        "def run(doc, intent, size=SIZE): return doc.text[:size]",
        "size = SIZE\ndef run(doc, intent): return doc.text[:size]",
        "options = {'sizes': [SIZE]}\ndef run(doc, intent): return doc.text[:options['sizes'][0]]",
        "def cut(text): return text[:SIZE]\ndef run(doc, intent): return ''.join(cut(t) for t in [doc.text])",
        "def make(size): return lambda doc, intent: doc.text[:size]\nrun = make(SIZE)",
        "match = re.compile('(?#' + 'x' * 300 + ').{SIZE}').match\n"
        "def run(doc, intent): return match(doc.text)[0]",
        "def cut(t): return t if len(t) <= SIZE else cut(t[:-1])\ndef run(doc, intent): return cut(doc.text)",
        "def run(doc, intent): return doc.text[:run.size]\nrun.size = SIZE",
        "lazy import math\ndef run(doc, intent): return doc.text[:math.floor(SIZE)]",
        "@functools.wraps(len)\ndef size(): return SIZE\ndef run(doc, intent): return doc.text[:size()]",
    ],
)
def test_changed_function_misses_cache_and_unchanged_function_hits(source, tmp_path):
    for size in (3, 5, 3):
        function = compile_function(source.replace("SIZE", str(size)))
        assert ss.summarize(TEXT, function, store=tmp_path / "store").summary[0] == TEXT[:size]
    assert count_stored_rows(tmp_path / "store") == 2


@pytest.mark.parametrize(
    "source",
    [
        "def run(doc, intent): return open('notes.txt').read()",
        "def run(doc, intent): return os.environ['SIZE']",
        "def run(doc, intent): return os.getcwd()",
        "def run(doc, intent): return random.choice(doc.text)",
        "def run(doc, intent): return ss.load('other.txt')[0].text",
        "def run(doc, intent):\n import helper\n return helper.cut(doc.text)",
        "class Options: size = 3\ndef run(doc, intent): return doc.text[:Options.size]",
        "@functools.cache\ndef size(): return 3\ndef run(doc, intent): return doc.text[:size()]",
    ],
)
def test_function_with_unknown_dependency_has_no_fingerprint(source):
    assert compute_fingerprint(compile_function(source)) is None


def test_function_that_reads_a_file_is_not_cached(tmp_path):
    path = tmp_path / "notes.txt"
    for text in ("First.", "Second."):
        path.write_text(text)
        assert ss.summarize(TEXT, lambda doc, intent: path.read_text()).summary[0] == text


def test_function_that_modifies_its_state_is_not_cached(tmp_path):
    function = compile_function(
        "seen = []\ndef run(doc, intent):\n seen.append(doc.id)\n return str(len(seen))"
    )
    assert ss.summarize(TEXT, function, store=tmp_path / "store").summary[0] == "1"
    assert count_stored_rows(tmp_path / "store") == 0


def test_function_receives_id_and_seed_but_no_reference():
    docs = [Document(doc_id, TEXT, references=["Secret."], meta={"abstract": "Secret."}) for doc_id in "ab"]
    rows = ss.summarize(
        docs, lambda doc, intent, seed: f"{doc.id}{seed}{doc.references}{doc.meta}", seed=[1, 2]
    )
    assert rows.summary.tolist() == ["a1(){}", "a2(){}", "b1(){}", "b2(){}"]


def test_function_error_fails_only_its_row():
    docs = [Document(doc_id, TEXT) for doc_id in "abc"]
    rows = ss.summarize(docs, lambda doc, intent: {"a": "Fine.", "b": None}[doc.id])
    assert rows.summary[0] == "Fine."
    assert rows.error.tolist()[1:] == [
        "The method returned NoneType; expected str or Summary.",
        "KeyError: 'c'",
    ]


def test_function_with_wrong_signature_is_rejected():
    with pytest.raises(ValueError, match=r"must accept \(doc, intent\)"):
        ss.summarize(TEXT, lambda text: text)
