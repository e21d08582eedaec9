"""Convert the rows of a table or a data set to Documents."""

import logging
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby, islice
from typing import Any, TypedDict

from steersum.documents import files
from steersum.documents.cells import convert_to_text, remove_markup, remove_notices
from steersum.documents.columns import (
    ColumnMatch,
    ColumnMatcher,
    ColumnNames,
    MissingColumnError,
    normalize_column_name,
)
from steersum.documents.document import Document
from steersum.documents.files import EmptyDocumentError, Row, normalize_whitespace
from steersum.documents.layouts import flatten_row, list_body_lines, split_elife_article

SAMPLE_ROWS = 20  # from which the columns of a table are matched
MAX_NOTE_CHARACTERS = 200  # of a cell in a sheet of notes
PATENT_FIELDS = ("assignee", "class", "filing_date", "priority_date")
SENTENCE_TAG_PATTERN = re.compile(r"\s*</?S>\s*(?:<S>\s*)?")

logger = logging.getLogger(__name__)


class ColumnOptions(TypedDict, total=False):
    """The options by which a user names the columns of a table."""

    text_column: str | None
    id_column: str | None
    title_column: str | None
    reference_column: str | None


def convert_rows(
    results: Iterable[Document | Row | Exception], column_names: ColumnNames
) -> Iterator[Document | Exception]:
    """Convert each row in `results` to a Document, whose id is "" if the row has none.

    The columns of each sheet of a workbook are matched separately.
    """
    for sheet_name, sheet_results in _group_by_sheet(results):
        flat_results = (flatten_row(row) if isinstance(row, dict) else row for row in sheet_results)
        sample: list[Any] = []
        for result in islice(flat_results, SAMPLE_ROWS):
            sample.append(result)
            if isinstance(result, Document) or _has_oversized_cell(result):
                break
        sample_rows = [result for result in sample if isinstance(result, dict)]
        try:
            yield from _convert_table(chain(sample, flat_results), sample_rows, column_names)
        except ValueError as error:
            yield from (result for result in sample if isinstance(result, Exception))
            if not sheet_name:
                yield ValueError(str(error))
            elif not isinstance(error, MissingColumnError):
                yield ValueError(f"sheet {sheet_name!r}: {error}")
            elif _is_notes_sheet(sample_rows):
                logger.warning("The sheet %r holds no table of documents, and is not read.", sheet_name)
            else:
                yield EmptyDocumentError(f"sheet {sheet_name!r}: {error}")


def _group_by_sheet(results: Iterable[Any]) -> Iterator[tuple[str, Iterator[Any]]]:
    """Group `results` by sheet. An error belongs to the sheet of the row before it."""
    sheet_name = ""

    def get_sheet_name(result: Any) -> str:
        nonlocal sheet_name
        sheet_name = getattr(result, "sheet_name", sheet_name)
        return sheet_name

    return groupby(results, get_sheet_name)


def _has_oversized_cell(result: Any) -> bool:
    cells = result.values() if isinstance(result, dict) else ()
    return any(isinstance(cell, str) and len(cell) > files.MAX_CHARACTERS for cell in cells)


def _is_notes_sheet(rows: list[Row]) -> bool:
    return all(len(row) == 1 and len(str(*row.values())) <= MAX_NOTE_CHARACTERS for row in rows)


def _convert_table(
    results: Iterable[Any], sample_rows: list[Row], column_names: ColumnNames
) -> Iterator[Document | Exception]:
    matcher = ColumnMatcher(sample_rows, column_names) if sample_rows else None

    def convert_result(result: Any) -> Document | Exception:
        nonlocal matcher
        if not isinstance(result, dict):
            return result
        matcher = matcher or ColumnMatcher([result], column_names)
        return _convert_row(result, matcher.match_columns(result), matcher.is_export, "text" in column_names)

    is_mup = False
    if matcher:
        columns = matcher.match_columns(sample_rows[0])
        key_columns = map(normalize_column_name, columns["id"][:1] + columns["reference"])
        is_mup = list(key_columns) == ["paper_id", "summary"]
    docs = map(convert_result, results)
    yield from _merge_paper_rows(docs) if is_mup else docs


def _convert_row(
    row: Row, columns: ColumnMatch, is_export: bool, is_text_named: bool
) -> Document | ValueError:
    used_columns = {
        field: next((name for name in names if row[name] not in (None, "")), names[0])
        for field, names in columns.items()
        if names
    }
    cells = {field: row[name] for field, name in used_columns.items()}
    meta = _copy_other_columns(row, used_columns.values())
    doc_id = normalize_whitespace(convert_to_text(cells.pop("id", "")))
    if normalize_column_name(used_columns.get("id")) == "display_key":
        doc_id = doc_id.replace(" ", "")  # Lens writes US 8930553 B2
    if any(len(str(cell)) > files.MAX_CHARACTERS for cell in cells.values()):
        subject = repr(doc_id) if doc_id else "a row"
        return ValueError(f"{subject} is longer than the limit of {files.MAX_CHARACTERS:,} characters.")

    title = normalize_whitespace(remove_markup(convert_to_text(cells.pop("title", ""))))
    body, reference_cell = cells.pop("text", ""), cells.pop("reference", None)
    meta |= {field: convert_to_text(cell) for field, cell in cells.items()}
    if "abstract" in meta:
        meta["abstract"] = _clean_summary(meta["abstract"])
    if is_export:
        meta |= {field: meta[field].replace(";;", "; ") for field in ("assignee", "class") if field in meta}

    text_column = used_columns.get("text")
    if text_column == "article_text" and not is_text_named and isinstance(meta.get("sections"), list):
        body = meta.pop("sections") or body
    # The releases give one summary as a list of sentences. Any other list holds several summaries.
    is_sentence_list = text_column == "sections" or used_columns.get("reference") in (
        "abstract",
        "abstract_text",
    )
    summaries = (
        reference_cell if isinstance(reference_cell, list) and not is_sentence_list else [reference_cell]
    )
    references = tuple(filter(None, map(_clean_summary, summaries)))

    text = _build_text(body, text_column, meta)
    if text_column == "sections" and used_columns.get("reference") == "summary" and meta.get("abstract"):
        text = f"Abstract\n{meta['abstract']}\n{text}"  # an eLife article opens with its abstract
    if text_column and text_column == used_columns.get("abstract"):
        text = remove_notices(text)
        if meta.keys().isdisjoint(PATENT_FIELDS):  # only a patent's row of output repeats its abstract
            del meta["abstract"]
    return Document(doc_id, text, title, references, meta)


def _copy_other_columns(row: Row, used_columns: Iterable[str]) -> Row:
    """Return the unused cells of `row`. A user's column is renamed if its name is reserved in `meta`."""
    meta = dict(row)
    for name in used_columns:
        meta.pop(name, None)
    for name, expected_type in (("warnings", list), ("unread_characters", int)):
        if meta.get(name) is None:
            meta.pop(name, None)
        elif not isinstance(meta[name], expected_type):
            meta[f"{name}_column"] = meta.pop(name)
    if warnings := getattr(row, "warnings", ()):
        meta["warnings"] = list(warnings)
    return meta


def _build_text(body: Any, text_column: str | None, meta: Row) -> str:
    if isinstance(body, list):
        lines = list_body_lines(body, meta)
    else:
        text = convert_to_text(body)
        lines = (text_column == "article" and split_elife_article(meta, text)) or [text]
    return "\n".join(filter(None, map(remove_markup, lines)))


def _clean_summary(cell: Any) -> str:
    text = convert_to_text(cell)
    if "S>" in text:
        text = SENTENCE_TAG_PATTERN.sub(" ", normalize_whitespace(text)).strip()
    return remove_notices(remove_markup(text))


def _merge_paper_rows(results: Iterable[Document | Exception]) -> Iterator[Document | Exception]:
    """Merge the rows of MuP, which repeats a paper for each of its summaries."""
    papers: dict[tuple[str, str], Document] = {}
    for result in results:
        if not isinstance(result, Document):
            yield result
        elif paper := papers.get((result.id, result.text)):
            papers[paper.id, paper.text] = replace(paper, references=(*paper.references, *result.references))
        else:
            papers[result.id, result.text] = result
    yield from papers.values()
