"""Every reader on unsupported, oversized, damaged and real input."""

import gzip
import io
import json
import re
import zipfile

import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from steersum.documents import files
from steersum.documents.loading import load
from steersum.documents.readers import READERS
from tests.documents.file_factories import JATS, PROSE, make_docx, make_patent, write_file
from tests.documents.readers.pdf.factories import make_two_column_paper


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("a.xml", make_patent(1, "design"), "design patent"),
        ("a.xml", "<PATDOC><SDOBI/></PATDOC>", "before 2005"),
        ("a.txt", "HHHHHT APS1\nPATN\nWKU  039302717\n", "before 2005"),
        ("a.xml", "<svg/>", "holds no JATS article"),
        ("a.xml", re.sub("(?s)<body>.*?</body>", "", JATS, count=1), "no prose"),
        ("a.md", "# Title\n\n```\nprint(hello)\n```\n", "no prose"),
        ("a.txt", bytes(range(256)) * 9, "binary"),
        ("a.docx", b"\xd0\xcf\x11\xe0", "encrypted"),
    ],
    ids=range(8),
)
def test_load_names_file_and_cause(load_bytes, name, data, cause):
    with pytest.raises(ValueError, match=f"{name}: .*{cause}"):
        load_bytes(name, data)


@pytest.fixture(scope="module")
def valid_files():
    book, excel = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["A2"] = "text", "It pumps."
    book.save(excel)
    row = (
        b'{"id": 1, "article_text": ["It pumps."], "sections": [["It pumps."]], "abstract_text": ["Yes."]}\n'
    )
    return {
        ".pdf": make_two_column_paper(),
        ".xml": (make_patent(1) + make_patent(2)).encode(),
        ".nxml": JATS.encode(),
        ".docx": make_docx("<w:r><w:t>It pumps.</w:t></w:r>"),
        ".xlsx": excel.getvalue(),
        ".parquet": pd.DataFrame({"text": ["It pumps."]}).to_parquet(),
        ".tei": b"<TEI><text><body><p>It pumps.</p></body></text></TEI>",
        **dict.fromkeys((".ris", ".nbib", ".ciw"), b"TY  - JOUR\nAB  - It pumps.\nER  -\n"),
        ".jsonl.gz": gzip.compress(row),
        **dict.fromkeys((".json", ".jsonl", ".ndjson", ".txt"), row),
        **dict.fromkeys((".csv", ".tsv"), b'id,text\n1,"It pumps, twice."\n'),
        **dict.fromkeys((".md", ".markdown"), b"---\ntitle: A\n---\n# B\nIt *pumps*.\n"),
    }


@pytest.mark.parametrize(
    "suffix", [*sorted(set(READERS) - {".markdown", ".ndjson", ".tsv", ".nbib", ".ciw"}), ".jsonl.gz"]
)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 40), st.binary(max_size=8)), max_size=3))
def test_load_reads_or_refuses_damaged_file(tmp_path_factory, valid_files, suffix, edits):
    data, path = bytearray(valid_files[suffix]), tmp_path_factory.getbasetemp() / f"fuzz{suffix}"
    for position, length, new in edits:
        data[(at := int(position * len(data))) : at + length] = new
    path.write_bytes(data)
    try:
        assert all(doc.id and doc.text.encode() for doc in load(path))
    except (ValueError, OSError) as error:
        assert edits and path.name in str(error)
        # Damage is for the format's library to find. These would be faults of ours.
        trace = error.__cause__ and error.__cause__.__traceback__
        while trace and trace.tb_next:
            trace = trace.tb_next
        is_ours = trace and trace.tb_frame.f_globals["__name__"].startswith("steersum")
        assert not (is_ours and isinstance(error.__cause__, LookupError | TypeError | AttributeError))


def test_load_reads_or_refuses_real_files(shared):
    errors = []
    docs = {doc.id: doc for doc in load(shared / "files", on_error=lambda *pair: errors.append(pair))}
    assert all(re.search("design patent|before 2005", str(error)) for _, error in errors)
    for doc in docs.values():
        assert len(doc.text) > 4000
        assert not any("<S>" in reference or "DOI:" in reference for reference in doc.references)
        assert not (doc.id.startswith("US") and {"date", "class", "first_claim"} - doc.meta.keys())
    for name, count in [("elife00003", 2), ("elife-56337", 1), ("pone.0234687", 1)]:
        assert len(docs[name].references) == count
        assert not any(reference[:80] in docs[name].text for reference in docs[name].references)
        assert "Decision letter" not in docs[name].text


@pytest.mark.parametrize(
    ("name", "limit", "content"),
    [
        ("a.txt.gz", "MAX_CHARACTERS", PROSE * 99),
        ("a.md", "MAX_CHARACTERS", PROSE * 99),
        ("a.jsonl", "MAX_CHARACTERS", [{"text": PROSE * 99}]),
        ("a.ris", "MAX_CHARACTERS", f"TY  - JOUR\nAB  - {PROSE * 99}\nER  -\n"),
        ("a.xml", "MAX_CHARACTERS", f"<article><body>{PROSE * 99}</body></article>"),
        ("a.jsonl.gz", "MAX_ENTRY_BYTES", [{"text": PROSE * 99}]),
        ("a.json", "MAX_ENTRY_BYTES", json.dumps([{"text": PROSE * 99}])),
        ("a.json", "MAX_ENTRY_BYTES", "[" + " " * 2000 + "]"),
        ("a.csv", "MAX_ENTRY_BYTES", 'text\n"' + f"{PROSE}\n" * 99 + '"'),
        ("a.xml", "MAX_ENTRY_BYTES", f"<article>{PROSE * 99}</article>"),
        ("a.xml", "MAX_XML_NODES", f"<article>{'<p/>' * 2000}</article>"),
        ("a.csv.gz", "MAX_BLANK_LINES", "\n" * 2000),
        ("a.csv.gz", "MAX_BLANK_LINES", "id,text\n" + ",\n" * 2000),
        ("a.xml.gz", "MAX_BYTES", PROSE * 99),
    ],
    ids=lambda value: str(value)[:15],
)
def test_load_refuses_input_past_limit(tmp_path, monkeypatch, name, limit, content):
    monkeypatch.setattr(files, limit, 1000)
    with pytest.raises(ValueError, match="than the limit"):
        load(write_file(tmp_path / name, content))


@pytest.mark.parametrize(
    ("name", "limit"),
    [
        ("a.zip", "MAX_UNPACKED_BYTES"),
        ("a.docx", "MAX_ENTRY_BYTES"),
        ("a.docx", "MAX_XML_NODES"),
        ("a.xlsx", "MAX_BYTES"),
    ],
)
def test_load_refuses_archive_before_parsing(tmp_path, monkeypatch, name, limit):
    monkeypatch.setattr(files, limit, 1000)
    with zipfile.ZipFile(tmp_path / name, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("part.xml", "<" * 5000)
    with pytest.raises(ValueError, match="than the limit"):
        load(tmp_path / name)
