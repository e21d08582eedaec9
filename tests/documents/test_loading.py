"""Sources, ids, seeded samples and error handling."""

import os
import subprocess
import sys
import zipfile

import numpy as np
import pytest

from steersum.documents.loading import load, stream
from steersum.documents.readers import READERS
from tests.documents.file_factories import PROSE, load_ids, load_with_errors, make_rows, write_file


@pytest.mark.parametrize("name", ["sample:papers", "sample:patents"])
def test_load_labels_samples_for_any_split(name):
    docs = load(name, "test")
    assert len(docs) == 4
    assert all(doc.title and doc.references and "model-written" in doc.meta["source"] for doc in docs)


def test_load_stops_at_limit_before_damage(tmp_path):
    path = write_file(tmp_path / "a.jsonl.gz", [{"id": n, "text": f"{PROSE} {n**9}"} for n in range(5000)])
    path.write_bytes(path.read_bytes()[:-100])
    assert load_ids(path, limit=2) == ["0", "1"]
    with pytest.raises(ValueError, match="damaged"):
        load(path)


def test_load_reports_each_bad_file_and_continues(tmp_path):
    for name in ("a/x.txt", "b/x.txt", "paper.md", "paper.txt", "z.TXT", ".git/y.txt", "~$z.docx", "cat.png"):
        write_file(tmp_path / name, PROSE)
    write_file(tmp_path / "broken.pdf", PROSE)
    write_file(tmp_path / "digits.txt", "1 2 3\n4 5 6")
    (tmp_path / "a/loop").symlink_to(tmp_path)
    os.mkfifo(tmp_path / "pipe.txt")
    found, errors = load_with_errors(tmp_path)
    assert found == ["a/x.txt", "b/x.txt", "paper.md", "paper.txt", "z"]
    causes = [
        "broken.pdf: it is damaged",
        "cat.png: its format",
        "'digits' has no prose",
        "pipe.txt: it is not",
    ]
    assert all(cause in error for cause, error in zip(causes, errors, strict=True))
    with pytest.raises(ValueError, match="broken.pdf"):
        load(tmp_path)


def test_load_qualifies_ids_and_reports_missing_path(tmp_path):
    first_path, second_path = write_file(tmp_path / "a/x.txt", PROSE), write_file(tmp_path / "b/x.txt", PROSE)
    assert load_with_errors([first_path, "gone.pdf", second_path, first_path]) == (
        [str(first_path), str(second_path)],
        ["gone.pdf: no such file or directory."],
    )


def test_stream_exclude_keeps_ids(tmp_path):
    write_file(tmp_path / "a.txt", PROSE)
    output = write_file(tmp_path / "a.jsonl", make_rows(1))
    assert [doc.id for doc in stream(tmp_path, exclude=[output])] == ["a"]


def test_load_never_merges_duplicate_ids(tmp_path, caplog):
    write_file(tmp_path / "a.jsonl", make_rows(1) * 2)
    other = write_file(tmp_path / "b.jsonl", make_rows(1))
    found, [error] = load_with_errors(tmp_path)
    assert found == ["0", f"{other}:0"]
    assert "a second document has the id '0'" in error
    assert "is also in" in caplog.text


def test_load_skips_only_malformed_lines(tmp_path):
    path = tmp_path / "a.jsonl"
    path.write_bytes(
        b'{"id": "a"}\n{oops\n{"text": "caf\xe9"}\n{"id": "007", "text": "It is \\u0000fine."}\n'
    )
    found, errors = load_with_errors(path)
    assert found == ["007"]
    assert all(
        cause in error for cause, error in zip(["'a' has no", "line 2", "line 3"], errors, strict=True)
    )


def test_load_reads_zip_members(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for name in ("in/a.txt", "in/b.zip", "__MACOSX/in/a.txt", "c.md"):
            archive.writestr(name, PROSE)
    found, [error] = load_with_errors(tmp_path / "all.zip")
    assert found == ["c", "a"]
    assert "all.zip/in/b.zip: its format is not supported" in error


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        ("corpus/elife", {}, "corpus/elife: no such file"),
        ("", {}, "no such file"),
        ("sample:paper", {}, "sample:papers"),
        ("sample:papers", {"limit": -1}, "limit=-1"),
        ("sample:papers", {"text_colum": "x"}, "Unknown option 'text_colum'"),
        ("sample:papers", {"id_column": "key"}, "no column 'key'. Its columns are id, title"),
    ],
)
def test_load_names_invalid_argument(source, options, message):
    with pytest.raises((ValueError, FileNotFoundError), match=message):
        load(source, **options)


def test_load_imports_only_libraries_of_format(tmp_path):
    write_file(tmp_path / "a.txt", PROSE)
    write_file(tmp_path / "b.xml", f"<article><body><p>{PROSE}</p></body></article>")
    code = "import sys, steersum; steersum.load(sys.argv[1]); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code, tmp_path], text=True).split()
    assert not {
        "pandas",
        "numpy",
        "pyarrow",
        "openpyxl",
        "pypdfium2",
        "datasets",
        "docx",
        "markdown_it",
        "pylatexenc",
        "rispy",
    } & set(loaded)


@pytest.fixture
def hub(monkeypatch):
    """The real `datasets` classes around local rows, in place of the hub."""
    import datasets

    calls = []

    def load_dataset(path, split, streaming, **options):
        calls.append((path, split, streaming, options))
        text = "description" if "patent" in path else "article"
        data = datasets.Dataset.from_dict({text: [PROSE, "", PROSE], "abstract": ["A.", "B.", "C."]})
        splits = dict.fromkeys(("train", "validation"), data.to_iterable_dataset() if streaming else data)
        if split not in (None, *splits):
            raise ValueError(f"Bad split: {split}.")
        return splits[split] if split else splits

    monkeypatch.setattr(datasets, "load_dataset", load_dataset)
    return calls


def test_load_streams_hub_unless_seeded(hub):
    docs = load("ccdv/arxiv-summarization", "val")
    assert [(doc.id, *doc.references) for doc in docs] == [
        ("arxiv-summarization-val-1", "A."),
        ("arxiv-summarization-val-3", "C."),
    ]
    assert load("NortheasternUniversity/big_patent:h", "train", limit=1, seed=1)[0].text == PROSE
    assert next(stream("hf:someone/papers", "train")).text == PROSE
    assert hub[0] == ("ccdv/arxiv-summarization", "validation", True, {"name": "document"})
    assert hub[1] == ("NortheasternUniversity/big_patent", "train", False, {"name": "h"})
    assert hub[-1] == ("someone/papers", "train", True, {})


@pytest.mark.parametrize(("split", "message"), [(None, "train, validation"), ("test", "Bad split: test")])
def test_load_requires_existing_hub_split(hub, split, message):
    with pytest.raises(ValueError, match=message):
        load("allenai/mup", split)


@pytest.mark.parametrize("limit", [1, 12, 99, None])
def test_load_sample_equals_legacy_shuffle_with_empty_documents(tmp_path, limit):
    rows = [{"id": str(number), "article": PROSE if number % 4 else ""} for number in range(29)]
    path = write_file(tmp_path / "a.jsonl.gz", rows)
    np.random.seed(17)
    np.random.shuffle(rows)
    expected = [(index, row["id"]) for index, row in enumerate(rows[:limit]) if row["article"]]
    assert [(doc.meta["sample_index"], doc.id) for doc in load(path, limit=limit, seed=17)] == expected


def test_load_escapes_file_name_that_is_not_utf8(tmp_path):
    write_file(tmp_path / os.fsdecode(b"caf\xe9.txt"), PROSE)
    write_file(tmp_path / os.fsdecode(b"th\xe9.docx"), PROSE)
    write_file(tmp_path / "z.jsonl", [{"id": "z\ud83d", "text": f"{PROSE}\udc00", "note": "\ud83d"}])
    ids, [error] = load_with_errors(tmp_path)
    assert ids == ["caf\\xe9", "z"]
    assert "th\\xe9.docx: it is damaged" in error
    assert load(tmp_path / "z.jsonl")[0].text == PROSE


def test_load_reports_empty_directory_among_sources(tmp_path):
    (tmp_path / "empty").mkdir()
    ids, [error] = load_with_errors([tmp_path / "empty", write_file(tmp_path / "a.txt", PROSE)])
    assert ids == ["a"]
    assert error.endswith("empty: the directory holds no files.")


def test_load_uses_reader_added_by_user(load_bytes, monkeypatch):
    def read_lines(file, column_names):
        yield from ({"text": line.decode()} for line in file)

    monkeypatch.setitem(READERS, ".lines", read_lines)
    assert [doc.text for doc in load_bytes("a.lines", "It pumps.\nIt rests.\n")] == ["It pumps.", "It rests."]
