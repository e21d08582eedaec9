"""JSON and JSON lines, an object at a time."""

import io
import json
import re
from collections.abc import Iterator
from typing import IO, Any

from steersum.documents import files
from steersum.documents.columns import ColumnNames
from steersum.documents.files import ReaderResults, Row, iter_lines, make_size_error
from steersum.documents.readers.header import score_header

CHUNK_CHARACTERS = 1 << 20
SEPARATORS_PATTERN = re.compile(r"[\s,\[\]]*")


def read_jsonl(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    text_file = _open_json(file, errors="surrogateescape")
    is_array_or_indented = re.match(r"\s*(?:\[|\{\s*\n)", text_file.read(1000))
    text_file.seek(0)
    if is_array_or_indented:
        yield from _read_values(text_file, column_names)
        return
    for number, line in enumerate(iter_lines(text_file), 1):
        if line.isspace():
            continue
        try:
            row = json.loads(line.encode())  # encoding fails on a byte that was not UTF-8
        except ValueError, RecursionError:
            row = None
        yield row if isinstance(row, dict) else ValueError(f"line {number} is not a JSON object in UTF-8.")


def read_json(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    """Read one object or an array of objects, without loading the whole array."""
    return _read_values(_open_json(file, errors="strict"), column_names)


def _open_json(file: IO[bytes], errors: str) -> IO[str]:
    encoding = json.detect_encoding(file.read(4))
    file.seek(0)
    return io.TextIOWrapper(file, encoding, errors)


def _read_values(text_file: IO[str], column_names: ColumnNames) -> ReaderResults:
    for value, is_in_array in _iter_values(text_file):
        if not isinstance(value, dict):
            raise ValueError("it holds no JSON object, nor an array of them.")
        yield from [value] if is_in_array else _unwrap_rows(value, column_names)


def _iter_values(text_file: IO[str]) -> Iterator[tuple[Any, bool]]:
    """Yield each value other than an array, and whether it is inside one.

    ijson is not used because it refuses NaN, which Python writes for every missing cell of a DataFrame.
    """
    decoder, buffer, position, depth = json.JSONDecoder(), "", 0, 0
    while True:
        separators = next(SEPARATORS_PATTERN.finditer(buffer, position))[0]
        value_depth = depth + separators.count("[") - separators.count("]")
        try:
            value, position = decoder.raw_decode(buffer, position + len(separators))
        except json.JSONDecodeError as error:
            buffer, position = buffer[position:], 0
            if len(buffer) >= files.MAX_ENTRY_BYTES:
                raise make_size_error("an entry", files.MAX_ENTRY_BYTES) from None
            read_size = min(max(3 * len(buffer), CHUNK_CHARACTERS), files.MAX_ENTRY_BYTES - len(buffer))
            if more_text := text_file.read(read_size):
                buffer += more_text
            elif len(buffer) > len(separators):
                raise ValueError(f"it is cut off, or not valid JSON: {error.msg.lower()}.") from None
            elif value_depth:
                raise ValueError("it is cut off: its JSON array has no closing bracket.") from None
            else:
                return
        else:
            depth = value_depth
            yield value, depth > 0


def _unwrap_rows(table: Row, column_names: ColumnNames) -> list[Row]:
    """Return the rows of a table that is saved as one object, or `[table]` if the object is one row."""
    if isinstance(table.get("columns"), list) and isinstance(table.get("data"), list):  # pandas' "split"
        return [dict(zip(table["columns"], cells, strict=True)) for cells in table["data"]]
    values = list(table.values())
    standard_count, _ = score_header(list(table), column_names)
    if standard_count and all(isinstance(value, dict) for value in values):  # pandas' default
        return [{name: column.get(index) for name, column in table.items()} for index in values[0]]
    lengths = {len(value) if isinstance(value, list) else None for value in values}
    if standard_count > 1 and len(lengths) == 1 and None not in lengths:  # a list for each column
        return [dict(zip(table, cells, strict=True)) for cells in zip(*values, strict=True)]
    if standard_count or "corpusid" in table:
        return [table]
    if values and all(isinstance(value, dict) for value in values):  # rows by id
        return [row if "id" in row else {"id": key} | row for key, row in table.items()]
    arrays = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    return arrays[0] if len(arrays) == 1 else [table]  # as in {"count": 2, "results": [...]}
