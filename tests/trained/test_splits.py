import json

import pytest

from steersum.trained.splits import load_training_documents

REFERENCE = "A ring seals the shaft of the pump, and a spring holds the ring."
SPLITS = ("train", "validation", "test")


def make_record(number, **fields):
    text = (
        f"{REFERENCE}\nBACKGROUND\nOld pumps of type {number} leak.\n"
        "SUMMARY OF THE INVENTION\nA sealed pump.\nDETAILED DESCRIPTION\nA rubber ring is fitted."
    )
    return {"text": text, "references": [REFERENCE], **fields}


def write_records(path, records):
    path.write_text("\n".join(map(json.dumps, records)))


def load_texts(source, split):
    return [doc.text for doc in load_training_documents(str(source), split)]


def test_source_without_splits_is_divided_without_overlap(tmp_path):
    write_records(tmp_path / "all.jsonl", [make_record(number % 23) for number in range(46)])
    train, validation, test = (set(load_texts(tmp_path, split)) for split in SPLITS)
    assert (len(train), len(validation), len(test), len(train | validation | test)) == (17, 3, 3, 23)
    assert set(load_texts(tmp_path, "dev")) == validation


def test_reference_and_summary_section_are_removed(tmp_path):
    write_records(tmp_path / "all.jsonl", [make_record(1)])
    (text,) = load_texts(tmp_path, "train")
    assert "A rubber ring" in text and "A sealed pump" not in text and REFERENCE not in text


def test_split_column_is_used(tmp_path):
    write_records(tmp_path / "all.jsonl", [make_record(n, id=n, split=SPLITS[n % 3]) for n in range(6)])
    assert [doc.id for doc in load_training_documents(str(tmp_path), "train")] == ["0", "3"]


def test_copies_of_test_documents_are_dropped(tmp_path):
    for split, numbers in {"train": [1, 2], "validation": [2, 3], "test": [2, 3]}.items():
        write_records(tmp_path / f"{split}.jsonl", map(make_record, numbers))
    assert (len(load_texts(tmp_path, "train")), len(load_texts(tmp_path, "test"))) == (1, 2)
    with pytest.raises(ValueError, match="copies of test documents"):
        load_texts(tmp_path, "validation")


def test_unreadable_file_is_named_and_skipped(tmp_path, caplog):
    write_records(tmp_path / "all.jsonl", [make_record(1)])
    (tmp_path / "broken.pdf").write_bytes(b"%PDF-1.7 truncated")
    assert len(load_texts(tmp_path, "train")) == 1 and "broken.pdf" in caplog.text
