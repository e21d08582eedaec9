"""`load` and `stream`: Documents with unique ids from files, directories or a data set."""

import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, groupby, islice
from pathlib import Path
from typing import NamedTuple, Unpack

lazy import numpy as np

from steersum.documents import files
from steersum.documents.columns import ColumnNames
from steersum.documents.document import Document
from steersum.documents.files import EmptyDocumentError
from steersum.documents.readers import get_stem, read_file
from steersum.documents.records import ColumnOptions, convert_rows
from steersum.documents.references import remove_references
from steersum.documents.sources import is_hub_source, iter_hub_rows, list_source_paths
from steersum.documents.splits import get_row_split, normalize_split_name, select_split

type PathLike = str | os.PathLike[str]
type Source = PathLike | Sequence[PathLike]
type OnError = Callable[[str, Exception], object]

logger = logging.getLogger(__name__)


class Entry(NamedTuple):
    """A document or an error, with the file that it came from and the id to use if it has none."""

    file_name: str
    default_id: str
    result: Document | Exception


def load(
    source: Source,
    split: str | None = None,
    limit: int | None = None,
    seed: int | None = None,
    on_error: OnError | None = None,
    **columns: Unpack[ColumnOptions],
) -> list[Document]:
    """Return the first `limit` documents of `source`, shuffled first if `seed` is given.

    The shuffle is that of Fonseca and Cohen's code: `numpy.random.seed(seed)`, then `numpy.random.shuffle`
    of the whole split. Empty documents take part in it and in `limit`, and are then dropped, so each document
    records its index in the sample as `meta["sample_index"]`. See `stream` for the other parameters.
    """
    if limit is not None and (not isinstance(limit, int) or limit < 1):
        raise ValueError(f"limit={limit!r}: give a whole number from 1 up, or None for all.")
    if seed is None:
        return list(islice(stream(source, split, on_error, **columns), limit))
    column_names = _parse_column_options(columns)

    def iter_documents(error_handler: OnError | None) -> Iterator[Document | None]:
        return _validate_entries(_iter_entries(source, split, column_names, streaming=False), error_handler)

    # The first pass counts and the second selects, so that only the sample is in memory.
    document_count = sum(1 for _ in iter_documents(on_error))
    sampled_indices = np.random.RandomState(seed).permutation(document_count)[:limit].tolist()
    sample = dict.fromkeys(sampled_indices)
    for index, doc in enumerate(islice(iter_documents(lambda *_: None), max(sample, default=-1) + 1)):
        if index in sample:
            sample[index] = doc
    return [
        remove_references(replace(doc, meta={**doc.meta, "sample_index": sample_index}))
        for sample_index, doc in enumerate(sample.values())
        if doc
    ]


def stream(
    source: Source,
    split: str | None = None,
    on_error: OnError | None = None,
    exclude: Iterable[PathLike] = (),
    **columns: Unpack[ColumnOptions],
) -> Iterator[Document]:
    """Yield the documents of `source` one at a time.

    Args:
        source: A file, a directory, a hub id, "sample:papers", "sample:patents", or a list of these.
        split: Selects from a directory or archive of splits, a table with a split column, or a data set.
            Any other source serves as every split.
        on_error: Called with the name and the error of each bad file or document, which is then skipped.
            Without it, the first error is raised.
        exclude: Files inside a directory to skip, such as the output of an earlier run.
        columns: `text_column`, `id_column`, `title_column` and `reference_column` name a table's columns.
    """
    entries = _iter_entries(source, split, _parse_column_options(columns), streaming=True, exclude=exclude)
    return (remove_references(doc) for doc in _validate_entries(entries, on_error) if doc)


def _parse_column_options(columns: ColumnOptions) -> ColumnNames:
    options = ColumnOptions.__annotations__
    if unknown_options := sorted(columns.keys() - options.keys()):
        raise ValueError(f"Unknown option {unknown_options[0]!r}. Choose from: {', '.join(options)}.")
    return {option.removesuffix("_column"): str(name) for option, name in columns.items() if name}


def _iter_entries(
    source: Source,
    split: str | None,
    column_names: ColumnNames,
    streaming: bool,
    exclude: Iterable[PathLike] = (),
) -> Iterator[Entry]:
    sources = [os.fspath(name) for name in ([source] if isinstance(source, str | os.PathLike) else source)]
    excluded_paths = {Path(path).resolve() for path in exclude}
    # By absolute path: the path as given, and the id to use if another file has the same stem.
    local_files: dict[Path, tuple[Path, str]] = {}
    for name in sources:
        if is_hub_source(name):
            yield from _iter_hub_entries(name, split, column_names, streaming)
            continue
        try:
            paths = list_source_paths(name, split)
        except (FileNotFoundError, EmptyDocumentError) as error:
            if len(sources) == 1:
                raise
            yield Entry(name, "", type(error)(str(error).removeprefix(f"{name}: ")))
            continue
        root = Path(name).expanduser()
        for path in paths:
            is_inside_root = root in path.parents
            if not (is_inside_root and path.resolve() in excluded_paths):
                id_path = path.relative_to(root) if is_inside_root and len(sources) == 1 else path
                local_files[path.absolute()] = path, id_path.as_posix()

    stem_counts = Counter(get_stem(path.name) for path in local_files)
    for path, path_id in local_files.values():
        stem = get_stem(path.name)
        entries = _iter_file_entries(path, path_id if stem_counts[stem] > 1 else stem, column_names, split)
        yield from _filter_by_split_column(entries, split) if split else entries


def _filter_by_split_column(entries: Iterable[Entry], split: str) -> Iterator[Entry]:
    """Drop the rows that a split column assigns to another split. A file without `split` is an error."""
    for file_name, file_entries in groupby(entries, key=lambda entry: entry.file_name):
        row_splits: dict[str, None] = {}
        for entry in file_entries:
            if not isinstance(entry.result, Document):
                yield entry
                continue
            row_split = get_row_split(entry.result.meta)
            if row_split is not None:
                row_splits[row_split] = None
            if not row_splits or row_split == normalize_split_name(split):
                yield entry
        if row_splits:
            try:
                select_split("its split column", [name or "(empty)" for name in row_splits], split)
            except ValueError as error:
                yield Entry(file_name, "", error)


def _iter_hub_entries(
    source: str, split: str | None, column_names: ColumnNames, streaming: bool
) -> Iterator[Entry]:
    id_prefix = "-".join(filter(None, (source.rpartition("/")[2], split)))
    results = convert_rows(iter_hub_rows(source, split, streaming), column_names)
    for row_number, result in enumerate(results, 1):
        if isinstance(result, Document) and not _has_prose(result.text):
            result = EmptyDocumentError(f"row {row_number} is empty.")
        yield Entry(source, f"{id_prefix}-{row_number}", result)


def _iter_file_entries(
    path: Path, file_id: str, column_names: ColumnNames, split: str | None
) -> Iterator[Entry]:
    """Yield the entries of a file or zip archive. Default ids are numbered if a file has several entries."""
    for member, group in groupby(read_file(path, column_names, split=split), key=lambda pair: pair[0]):
        id_prefix = _escape_file_name(file_id if member is path else get_stem(member.name))
        file_name = _escape_file_name(str(member))
        results = (result for _, result in group)
        first_results = list(islice(results, 2))
        for number, result in enumerate(chain(first_results, results), 1):
            yield Entry(file_name, f"{id_prefix}-{number}" if len(first_results) > 1 else id_prefix, result)


def _escape_file_name(name: str) -> str:
    """Write the bytes of `name` that are not UTF-8 as escapes, so that it can be printed and stored."""
    return os.fsencode(name).decode(errors="backslashreplace")


def _validate_entries(entries: Iterable[Entry], on_error: OnError | None) -> Iterator[Document | None]:
    """Yield each valid document, and None for each empty one. Errors are raised or passed to `on_error`."""
    file_name_by_id: dict[str, str] = {}
    first_empty_error = None
    for file_name, default_id, result in entries:
        if isinstance(result, Document):
            doc = result if result.id else replace(result, id=default_id)
            result = _validate_document(doc, file_name, file_name_by_id)
        if isinstance(result, EmptyDocumentError):
            yield None
        if isinstance(result, Document):
            file_name_by_id[result.id] = file_name
            yield result
        elif on_error:
            on_error(file_name, result)
        elif isinstance(result, EmptyDocumentError):
            logger.warning("%s: %s", file_name, result)
            first_empty_error = first_empty_error or ValueError(f"{file_name}: {result}")
        else:
            raise type(result)(f"{file_name}: {result}") from result.__cause__
    if first_empty_error and not file_name_by_id:
        raise first_empty_error


def _validate_document(
    doc: Document, file_name: str, file_name_by_id: dict[str, str]
) -> Document | ValueError:
    """Return `doc` with an id that is not in `file_name_by_id`, or the reason to refuse it."""
    if len(doc.text) > files.MAX_CHARACTERS:
        return ValueError(f"{doc.id!r} is longer than the limit of {files.MAX_CHARACTERS:,} characters.")
    if not doc.text.strip():
        return EmptyDocumentError(f"{doc.id!r} has no prose to summarise: its text is empty.")
    if not _has_prose(doc.text):
        return ValueError(f"{doc.id!r} has no prose to summarise.")
    if doc.id not in file_name_by_id:
        return doc
    qualified_id, other_file = f"{file_name}:{doc.id}", file_name_by_id[doc.id]
    if other_file == file_name or qualified_id in file_name_by_id:
        return ValueError(f"a second document has the id {doc.id!r}. Give each its own.")
    logger.warning(
        "%s: the id %r is also in %s, so this one is %r.", file_name, doc.id, other_file, qualified_id
    )
    return replace(doc, id=qualified_id)


def _has_prose(text: str) -> bool:
    """Return whether over a quarter of the non-space characters are letters, in 20 evenly spaced samples."""
    stride = max(100, len(text) // 20)
    sample = "".join(text[start : start + 100] for start in range(0, len(text), stride))
    characters = "".join(sample.split())
    return sum(map(str.isalpha, characters)) > len(characters) / 4
