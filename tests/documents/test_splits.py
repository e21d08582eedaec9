"""Selection of a split from directories, archives and tables."""

import zipfile

import pytest

from steersum.documents.loading import load
from steersum.documents.sources import has_splits
from tests.documents.file_factories import PROSE, load_ids, load_with_errors, make_rows, write_file


@pytest.mark.parametrize(
    "layout", ["{}.jsonl.gz", "{}.txt", "{}/g/data000000.gz", "{}-00000-of-00001.jsonl", "elife_{}.json"]
)
@pytest.mark.parametrize("middle", ["val", "dev", "validation"])
def test_load_selects_split_of_directory(tmp_path, layout, middle):
    for split in ("train", middle):
        write_file(tmp_path / layout.format(split), make_rows(1, split))
    write_file(tmp_path / "README.md", PROSE)
    assert load_ids(tmp_path, "validation") == load_ids(tmp_path, "valid") == [f"{middle}0"]
    with pytest.raises(ValueError, match="has the splits .*train"):
        load(tmp_path)
    with pytest.raises(ValueError, match="no 'test'"):
        load(tmp_path, "test")


def test_load_reads_documents_named_like_splits(tmp_path):
    for name in ("test.txt", "train_brakes.txt", "z.md"):
        write_file(tmp_path / name, PROSE)
    assert load_ids(tmp_path) == load_ids(tmp_path, "test") == ["test", "train_brakes", "z"]


@pytest.mark.parametrize(
    "name", ["train.jsonl", "train/a.jsonl", "my_train.jsonl", "deep/train.jsonl", "train.txt"]
)
def test_load_never_returns_train_split_for_test(tmp_path, name):
    path = write_file(tmp_path / name, make_rows(1))
    assert load_ids(tmp_path) == load_ids(tmp_path, "train") == ["0"]
    with pytest.raises(ValueError, match="no 'test'"):
        load(tmp_path, "test")
    with pytest.raises(ValueError, match="train split, not 'test'"):
        load(path.parent if path.name == "a.jsonl" else path, "test")


def test_load_refuses_train_split_beside_notes(tmp_path):
    write_file(tmp_path / "train.jsonl", make_rows(1))
    write_file(tmp_path / "notes.txt", PROSE)
    with pytest.raises(ValueError, match="has the splits train but no 'test'"):
        load(tmp_path, "test")


@pytest.mark.parametrize("separator", [" ", "_", "-"])
def test_load_reads_tables_whose_subject_contains_split_name(tmp_path, separator):
    for name in ("drive train", "crash test"):
        write_file(tmp_path / f"{name.replace(' ', separator)}.jsonl", make_rows(1, name[0]))
    write_file(tmp_path / "valve.txt", PROSE)
    assert load_ids(tmp_path) == load_ids(tmp_path, "test") == ["c0", "d0", "valve"]
    assert not has_splits(tmp_path)


def test_load_selects_split_in_nested_directory_and_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "all.zip", "w") as archive:
        for split in ("train", "test"):
            path = write_file(tmp_path / "corpus/g" / split / "a.jsonl", make_rows(1, split))
            archive.write(path, path.relative_to(tmp_path))
    for source in (tmp_path / "corpus", tmp_path / "all.zip"):
        assert load_ids(source, "test") == ["test0"]
        assert has_splits(source)


def test_load_names_file_beside_splits(tmp_path, caplog):
    for name in ("train", "test", "extra"):
        write_file(tmp_path / f"{name}.jsonl", make_rows(1, name))
    assert load_ids(tmp_path, "test") == ["test0"]
    assert "extra.jsonl belongs to no split" in caplog.text


@pytest.mark.parametrize("column", ["split", "Subset", "Data Split"])
def test_load_filters_rows_by_split_column(tmp_path, column):
    path = write_file(
        tmp_path / "a.csv", f"id,{column},text\na,train,\nb,Test,{PROSE}\nc,dev,{PROSE}\nd,,{PROSE}\n"
    )
    assert load_with_errors(path, split="test") == (["b"], [])
    assert load_ids(path, "validation", seed=1) == ["c"]
    assert has_splits(path)
    with pytest.raises(ValueError, match="train, test, validation.* but no 'holdout'"):
        load(path, "holdout")


def test_load_ignores_column_whose_values_are_not_splits(tmp_path):
    path = write_file(tmp_path / "a.csv", f"id,dataset,text\na,arxiv,{PROSE}\nb,,{PROSE}\n")
    assert load_ids(path, "test") == ["a", "b"]
    assert not has_splits(path)
