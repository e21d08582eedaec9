"""Read one file. A format is one module with one function, and one entry in `READERS`.

The modules import their libraries lazily, so that a file loads only the libraries of its own format.
"""

import gzip
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from pathlib import Path, PurePath
from stat import S_ISREG
from typing import IO, Any

from steersum.documents import files
from steersum.documents.columns import ColumnNames
from steersum.documents.files import ReaderResults, make_size_error
from steersum.documents.readers.csv import read_csv
from steersum.documents.readers.docx import read_docx
from steersum.documents.readers.json import read_json, read_jsonl
from steersum.documents.readers.markdown import read_markdown
from steersum.documents.readers.parquet import read_parquet
from steersum.documents.readers.tagged import read_tagged
from steersum.documents.readers.text import read_text
from steersum.documents.readers.xlsx import read_xlsx
from steersum.documents.readers.xml import read_xml
from steersum.documents.records import convert_rows
from steersum.documents.splits import select_split_paths
lazy from steersum.documents.readers.pdf import read_pdf

type Reader = Callable[[IO[bytes], ColumnNames], ReaderResults]
type FilePath = Path | zipfile.Path

TABLE_READERS: dict[str, Reader] = {
    ".csv": read_csv,
    ".tsv": read_csv,
    ".xlsx": read_xlsx,
    ".json": read_json,
    ".jsonl": read_jsonl,
    ".ndjson": read_jsonl,
    ".parquet": read_parquet,
}
READERS: dict[str, Reader] = {
    ".pdf": lambda file, column_names: read_pdf(file, column_names),  # the lambda defers the import
    ".xml": read_xml,
    ".nxml": read_xml,
    ".tei": read_xml,
    ".txt": read_text,
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".docx": read_docx,
    **TABLE_READERS,
    ".ris": read_tagged,
    ".nbib": read_tagged,
    ".ciw": read_tagged,
}
SYSTEM_FILE_NAMES = ("__MACOSX", "Thumbs.db", "desktop.ini")


def get_suffix(file_name: str) -> str:
    """Return the suffix that selects a reader. BigPatent's shards are JSON lines with a bare .gz."""
    name = file_name.lower()
    suffix = PurePath(name.removesuffix(".gz")).suffix
    return ".jsonl" if not suffix and name.endswith(".gz") else suffix


def get_stem(file_name: str) -> str:
    path = PurePath(file_name)
    return PurePath(path.stem).stem if path.suffix.lower() == ".gz" else path.stem


def is_ignored_path(parts: Iterable[str]) -> bool:
    """Return whether a path is hidden, an Office lock file, or operating system metadata."""
    return any(part.startswith((".", "~$")) or part in SYSTEM_FILE_NAMES for part in parts)


def read_file(
    path: FilePath, column_names: ColumnNames, as_rows: bool = False, split: str | None = None
) -> Iterator[tuple[FilePath, Any]]:
    """Yield `(file, result)` for each Document or error in `path`, or in each member of a zip archive.

    With `as_rows`, the rows of a table are yielded as dicts and not converted to Documents.
    `split` selects among the members of an archive.
    """
    suffix = get_suffix(path.name)
    if suffix == ".zip" and isinstance(path, Path):
        for result in _catch_errors(_read_zip(path, column_names, as_rows, split), suffix):
            yield (path, result) if isinstance(result, Exception) else result
        return
    # An error ends the reader, but the rows before it are still converted.
    results = _catch_errors(_run_reader(path, suffix, column_names), suffix)
    if not as_rows:
        results = _catch_errors(convert_rows(results, column_names), suffix)
    yield path, next(results, ValueError("it is empty."))
    for result in results:
        yield path, result


def _catch_errors(results: Iterator[Any], suffix: str) -> Iterator[Any]:
    """Yield `results`, and then the error that ended them, if any."""
    try:
        yield from results
    except ImportError:
        raise
    except Exception as error:  # each format's library has its own exceptions for a damaged file
        yield _translate_error(error, suffix)


def _check_regular_file(path: FilePath) -> None:
    if isinstance(path, Path) and not S_ISREG(path.stat().st_mode):
        raise ValueError("it is not a regular, readable file.")


def _read_zip(
    path: Path, column_names: ColumnNames, as_rows: bool, split: str | None
) -> Iterator[tuple[FilePath, Any]]:
    _check_regular_file(path)
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > files.MAX_UNPACKED_BYTES:
            raise make_size_error("unpacked, the zip", files.MAX_UNPACKED_BYTES)
        names = {PurePath(name): name for name in sorted(archive.namelist()) if not name.endswith("/")}
        members = [member for member in names if not is_ignored_path(member.parts)]
        if not members:
            raise ValueError("it is empty.")
        root = zipfile.Path(archive)
        for member in select_split_paths("the archive", members, split) if split else members:
            yield from read_file(root / names[member], column_names, as_rows)


def _run_reader(path: FilePath, suffix: str, column_names: ColumnNames) -> ReaderResults:
    _check_regular_file(path)
    if suffix in (".xls", ".doc"):
        raise ValueError(f"its format is not supported. Save it as {suffix}x.")
    if suffix not in READERS:
        raise ValueError(f"its format is not supported. Use {', '.join(READERS)}, or a .zip of them.")
    with ExitStack() as stack:
        file: Any = stack.enter_context(path.open("rb"))
        if path.name.lower().endswith(".gz"):
            file = stack.enter_context(gzip.open(file))
        yield from READERS[suffix](file, column_names)


def _translate_error(error: Exception, suffix: str) -> Exception:
    """Return an error whose message reads well after the file's name."""
    if isinstance(error, UnicodeError):
        return ValueError("its text is not all in one encoding. Save it as UTF-8.")
    if isinstance(error, OSError) and error.strerror:
        return type(error)(f"{error.strerror.lower()}.")
    if type(error) in (ValueError, files.EmptyDocumentError):
        return error
    detail = str(error)[:200] or type(error).__name__
    translated_error = ValueError(f"it is damaged, or not a {suffix} file ({detail}).")
    translated_error.__cause__ = error
    return translated_error
