import sys

import pytest

import steersum as ss
from steersum.utils.imports import resolve_function


@pytest.fixture(autouse=True)
def directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


def test_edited_module_or_helper_is_imported_again(directory):
    for prefix, size in [("a", 3), ("a", 5), ("b", 5)]:
        (directory / "own_helper.py").write_text(f"SIZE = {size}")
        source = f"import own_helper\ndef cut(doc, intent): return {prefix!r} + doc.text[:own_helper.SIZE]"
        (directory / "own_method.py").write_text(source)
        assert ss.summarize("Pumps move water.", "own_method:cut").summary[0] == prefix + "Pumps"[:size]


def test_files_with_same_name_are_distinct_modules(directory):
    for name in ("first", "second"):
        (directory / name).mkdir()
        (directory / name / "own.py").write_text(f"def get_name(): return {name!r}")
    assert [resolve_function(f"{name}/own.py:get_name")() for name in ("first", "second")] == [
        "first",
        "second",
    ]


def test_installed_function_is_resolved():
    assert resolve_function("steersum:split_sentences") is ss.split_sentences


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("own_valid", "must have the form"),
        ("own_absent:run", "No module named 'own_absent'"),
        ("absent.py:run", "does not exist"),
        ("own_valid:count_coma", "Did you mean 'count_commas'"),
        ("own_broken:run", "SyntaxError"),
        ("json:run", "already named 'json'"),
    ],
)
def test_invalid_spec_is_rejected(spec, message, directory):
    (directory / "own_valid.py").write_text("def count_commas(): pass")
    (directory / "own_broken.py").write_text("def run(")
    (directory / "json.py").write_text("def run(): pass")
    with pytest.raises(ValueError, match=message):
        resolve_function(spec)
