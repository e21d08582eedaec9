"""Decide which columns of a table hold the text, the id, the reference and the other fields."""

import re
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from steersum.documents.cells import convert_to_text
from steersum.documents.files import Row

type ColumnNames = dict[str, str]  # from a field to the column that the user named for it
type ColumnMatch = dict[str, list[str]]  # from a field to its columns; the first non-empty cell is used

# The standard names of each field's column, in order of preference.
COLUMN_ALIASES = {
    "text": "text full_text fulltext article_text article body body_text description content document"
    " sections",
    "id": "id doc_id document_id article_id paper_id patent_id publication_number patent_number doi pmid",
    "title": "title paper_name paper_title article_title invention_title patent_title",
    "reference": "references reference reference_summary summary abstract abstract_text lay_summary",
    "abstract": "abstract",
    "date": "date publication_date grant_date",
    "filing_date": "filing_date application_date filing_creation_date",
    "priority_date": "priority_date earliest_priority_date",
    "assignee": "assignee assignees current_assignee applicant applicants owners",
    "class": "class classification ipc ipcr_classifications cpc cpc_classifications",
    "first_claim": "first_claim claim_1",
    "claims": "claims",
}
# Exports of literature databases: the columns that identify one, and its own aliases.
# An export has no full text, so its abstract is the text.
EXPORT_LAYOUTS = {
    "display_key lens_id": {"id": "display_key lens_id"},  # Lens, patents
    "lens_id": {"id": "doi lens_id", "date": "date_published publication_year"},  # Lens, scholarly works
    "eid": {"id": "doi eid", "date": "year"},  # Scopus
    "ut_unique_wos_id": {"id": "doi ut_unique_wos_id", "date": "publication_year"},  # Web of Science
    "ti ab": {"id": "di ut", "title": "ti", "abstract": "ab", "date": "py"},  # the same, tab-delimited
    "authors source_title abstract": {"date": "year publication_year"},  # either, without its own id
}
BIBLIOGRAPHY_COLUMNS = ("references", "reference")
CITATION_YEAR_PATTERN = re.compile(r"\((?:19|20)\d\d[a-z]?\)|\b(?:19|20)\d\d[a-z]?(?:[.,;:]|$)", re.MULTILINE)
AUTHOR_PATTERN = re.compile(r"[A-Z][a-z]+,? [A-Z]{1,3}\b[.,]|\b[A-Z]\. [A-Z][a-z]+,|\bet al\b")
IDENTIFIER_PATTERN = re.compile(r"https?://|\b10\.\d{4,}/|\d{3}")
MAX_WORDS_PER_CITATION = 35


class MissingColumnError(ValueError):
    """A table lacks the text column, or a column that the user named."""


def normalize_column_name(name: object) -> str:
    """Return `name` in lower case, with underscores for its spaces and punctuation."""
    return "_".join(re.findall(r"[^\W_]+", str(name).lower()))


class ColumnMatcher:
    """Matches the columns of each row of one table, whose first rows are `sample_rows`."""

    def __init__(self, sample_rows: Sequence[Row], column_names: ColumnNames) -> None:
        self._sample_rows = sample_rows
        self._named_columns = {field: normalize_column_name(name) for field, name in column_names.items()}
        header = list(dict.fromkeys([*row for row in sample_rows]))
        self._normalized_header = set(map(normalize_column_name, header))
        layouts = (
            layout
            for signature, layout in EXPORT_LAYOUTS.items()
            if self._normalized_header.issuperset(signature.split())
        )
        export_layout = next(layouts, None)
        self.is_export = export_layout is not None
        self._aliases = {
            field: names.split() for field, names in (COLUMN_ALIASES | (export_layout or {})).items()
        }
        if self.is_export:
            self._aliases["reference"] = self._aliases["abstract"]
            if self._normalized_header.isdisjoint(self._aliases["text"]):
                self._aliases["text"] = self._aliases["abstract"]

        for field, name in column_names.items():
            if self._named_columns[field] not in self._normalized_header:
                raise _make_missing_error(f"column {name!r}", field, header)
        if "text" not in column_names and self._normalized_header.isdisjoint(self._aliases["text"]):
            raise _make_missing_error("text column", "text", header)
        self._last_match: tuple[list[str], ColumnMatch] | None = None

    def match_columns(self, row: Row) -> ColumnMatch:
        """Raises `ValueError` if two columns of `row` could be the text, or the reference."""
        if self._last_match is None or self._last_match[0] != list(row):
            self._last_match = list(row), self._match_header(row)
        return self._last_match[1]

    def _match_header(self, header: Iterable[str]) -> ColumnMatch:
        columns = {normalize_column_name(name): name for name in header}
        match: ColumnMatch = {}
        for field, aliases in self._aliases.items():
            if field in self._named_columns:
                aliases = [self._named_columns[field]]
            elif field != "abstract":
                aliases = [alias for alias in aliases if alias not in self._named_columns.values()]
            match[field] = [columns[alias] for alias in aliases if alias in columns]

        if "text" not in self._named_columns and match["text"] == ["article_text", "sections"]:
            match["text"] = ["article_text"]  # the arXiv and PubMed release has the same text in both
        if "reference" not in self._named_columns:
            candidates = [name for name in match["reference"] if name not in match["text"]]
            match["reference"] = self._select_references(candidates, columns)
        for field in ("text", "reference"):
            if len(match[field]) > 1:
                names = " and ".join(map(repr, match[field]))
                raise ValueError(
                    f"the columns {names} could each be the {field}. Name one as `{field}_column`."
                )
        return match

    def _select_references(self, candidates: list[str], columns: Collection[str]) -> list[str]:
        """Return the columns among `candidates` that hold summaries."""
        if candidates == ["summary", "abstract"] and "sections" in columns:
            return ["summary"]  # the eLife release
        cells_by_name = {name: [row.get(name) for row in self._sample_rows] for name in candidates}
        selected: list[str] = []
        for name, cells in cells_by_name.items():
            filled_cells = list(filter(None, cells))
            if normalize_column_name(name) in BIBLIOGRAPHY_COLUMNS:
                if sum(map(_is_bibliography, filled_cells)) > len(filled_cells) / 2:
                    continue
                if any(isinstance(cell, list) for cell in cells):
                    return [name]  # the layout that `steersum read` writes
            is_duplicate = any(cells == cells_by_name[other_name] for other_name in selected)
            if filled_cells and not is_duplicate:
                selected.append(name)
        # A column that is empty in the sample may be filled further down.
        return selected or [name for name, cells in cells_by_name.items() if not any(cells)][-1:]


def _is_bibliography(cell: Any) -> bool:
    """Return whether `cell` lists cited works or their identifiers, and so is not a summary."""
    if isinstance(cell, list) and not all(isinstance(entry, str) for entry in cell):
        return True
    text = "\n".join(cell) if isinstance(cell, list) else convert_to_text(cell)
    words = text[:5000].split()
    identifier_count = sum(bool(IDENTIFIER_PATTERN.search(word)) for word in words)
    lower_case_count = sum(word[0].islower() for word in words)
    if identifier_count > len(words) / 2 or (identifier_count and lower_case_count < len(words) / 5):
        return True
    sample = text[:5000]
    citation_count = min(len(CITATION_YEAR_PATTERN.findall(sample)), len(AUTHOR_PATTERN.findall(sample)))
    return citation_count * MAX_WORDS_PER_CITATION > len(words) and lower_case_count < len(words) * 2 / 3


def _make_missing_error(description: str, field: str, header: list[str]) -> MissingColumnError:
    available_names = ", ".join(name[:40] for name in header[:30])
    return MissingColumnError(
        f"it has no {description}. Its columns are {available_names}. Name one as `{field}_column`."
    )
