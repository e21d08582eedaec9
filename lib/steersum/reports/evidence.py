"""The evidence page: each summary sentence with its source passage, and requested against measured values."""

import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from steersum.documents.document import Document
from steersum.documents.numerals import remove_reference_numerals
from steersum.documents.sentences import split_sentences
from steersum.documents.words import STOP_WORDS, tokenize_stems
from steersum.extractive.briefs import BRIEF_COLUMNS
from steersum.keywords import find_missing_keywords
from steersum.metrics.scoring import score
from steersum.metrics.support import Evidence, evidence
from steersum.reports.export import get_metadata_columns, to_records
from steersum.reports.pages import render_template
from steersum.reports.parameters import redact_paths
from steersum.reports.tables import describe_rows, format_label

CONTEXT_LENGTH = 240  # characters shown on each side of a passage
_SWEEP_COLUMNS = ("model", "prompt_template", "temperature", "seed")
_MAX_LABEL_LENGTH = 120
_DRAFT_METRICS = ["n_sentences", "n_words", "first_person", "keyword_recall", "fkgl"]


class Measurement(NamedTuple):
    """One property of a summary. `requested` and `delivered` are empty where they do not apply."""

    name: str
    requested: str
    delivered: str


@dataclass
class Draft:
    """One summary with everything that the page shows. It holds passages, not the whole document."""

    id: str
    title: str
    metadata: dict[str, str]
    method: str
    summary: str
    brief: dict[str, str]  # by column of BRIEF_COLUMNS; empty unless the summary is a patent brief
    finish_reason: str
    unmet_constraints: list[str]
    warnings: list[str]
    measurements: list[Measurement]
    sentences: list[dict[str, Any]]

    def to_row(self) -> dict[str, Any]:
        """Return the draft without its passages, as a row for export."""
        row = {"id": self.id, "title": self.title, "summary": self.summary, **self.brief, **self.metadata}
        row["method"] = self.method
        for name, requested, delivered in self.measurements:
            row[name] = f"{delivered} (asked: {requested})" if requested else delivered
        unsupported = [sentence["sentence"] for sentence in self.sentences if sentence["supported"] is False]
        row["unmet_constraints"] = ", ".join(self.unmet_constraints)
        return row | {"warnings": " ".join(self.warnings), "unsupported": " ".join(unsupported)}


def build_drafts(
    rows: pd.DataFrame, docs: Sequence[Document], judge: bool = True, numerals: bool = True
) -> list[Draft]:
    """Return a Draft for each row of `summarize`.

    `judge` enables the entailment model, which extracts never need. `numerals=False` removes a patent's
    reference numerals from the displayed text.
    """
    docs_by_id = {doc.id: doc for doc in docs}
    scored_rows = to_records(score(rows, docs, metrics=_DRAFT_METRICS))
    return [_build_draft(row, docs_by_id[row["id"]], judge, numerals) for row in scored_rows]


def _build_draft(row: dict[str, Any], doc: Document, judge: bool, numerals: bool) -> Draft:
    summary = row["summary"] or ""
    spans = row.get("spans")
    entries = _build_extract_evidence(summary, spans, doc) if spans else evidence(summary, doc, judge)
    sentence_texts = [entry.sentence for entry in entries]
    if not numerals and not spans:  # Extractive methods remove the numerals themselves.
        summary = remove_reference_numerals(summary, doc.text)
        sentence_texts = [remove_reference_numerals(text, doc.text) for text in sentence_texts]

    missing_keywords = find_missing_keywords(summary, row["keywords"])
    keyword_words = [*keyword.split() for keyword in row["keywords"] if keyword not in missing_keywords]
    keyword_stems = set(tokenize_stems(" ".join(w for w in keyword_words if w.lower() not in STOP_WORDS)))
    brief = {column: row[column] for column in BRIEF_COLUMNS if row.get(column) is not None}
    brief_columns = _assign_brief_columns([entry.sentence for entry in entries], brief)
    sentences = []
    for text, entry, brief_column in zip(sentence_texts, entries, brief_columns, strict=True):
        segments = _split_highlights(text, entry.absent_numbers, keyword_stems)
        sentences.append(
            entry._asdict()
            | {"segments": segments, "brief_column": brief_column}
            | _extract_passage(entry, doc.text)
        )
    return Draft(
        id=doc.id,
        title=doc.title,
        metadata=get_metadata_columns(doc),
        method=_describe_method(row),
        summary=summary,
        brief=brief,
        finish_reason=row["ended"],
        unmet_constraints=list(row.get("unmet_constraints") or ()),
        warnings=list(filter(None, [_describe_finish_reason(row), *(row.get("warnings") or ())])),
        measurements=_build_measurements(row),
        sentences=sentences,
    )


def _build_extract_evidence(summary: str, spans: list[list[int]], doc: Document) -> list[Evidence]:
    """Return the evidence of an extract, whose `spans` locate each sentence in the source."""
    sentences = split_sentences(summary)
    if len(sentences) != len(spans):
        return evidence(summary, doc, judge=False)
    return [
        Evidence(sentence, start, end, verbatim=True, entailment=None, absent_numbers=(), supported=True)
        for sentence, (start, end) in zip(sentences, spans, strict=True)
    ]


def _assign_brief_columns(sentences: Sequence[str], brief: dict[str, str]) -> list[str]:
    """Return the column of `brief` in which each sentence starts. The summary is those columns joined."""
    column_by_word = [column for column, text in brief.items() for _ in text.split()]
    columns, word_index = [], 0
    for sentence in sentences:
        columns.append(column_by_word[min(word_index, len(column_by_word) - 1)] if column_by_word else "")
        word_index += len(sentence.split())
    return columns


def _describe_method(row: dict[str, Any]) -> str:
    parts = [row["method"]]
    if row["kind"] != "summary":
        parts.append(row["kind"])
    if row["guidance"] != 1:
        parts.append(f"guidance {row['guidance']:g}")
    for name in _SWEEP_COLUMNS:
        if row.get(name) is not None:
            value = redact_paths(format_label(row[name]))
            parts.append(f"{name} {textwrap.shorten(value, _MAX_LABEL_LENGTH)}")
    return ", ".join(parts)


def _describe_finish_reason(row: dict[str, Any]) -> str:
    descriptions = {
        "cut": "The summary was truncated at the token limit.",
        "short source": "The document has too little text for this length.",
        "failed": f"No summary: {row.get('error')}",
    }
    return descriptions.get(row["ended"], "")


def _build_measurements(row: dict[str, Any]) -> list[Measurement]:
    def format_value(column: str, template: str = "{}") -> str:
        return "" if row[column] is None else template.format(row[column])

    return [
        Measurement("Sentences", format_value("sentences", "{:.0f}"), format_value("n_sentences", "{:.0f}")),
        Measurement("Words", format_value("words", "{:.0f}"), format_value("n_words", "{:.0f}")),
        Measurement("Voice", format_value("person"), format_value("first_person", "{:.0f}% first person")),
        Measurement(
            "Keywords", ", ".join(row["keywords"]), format_value("keyword_recall", "{:.0f}% present")
        ),
        Measurement("Grade", format_value("grade", "{:g}"), format_value("fkgl", "{:.1f}")),
        Measurement("Document read", "", format_value("read", "{:.0f}%")),
    ]


def _split_highlights(
    text: str, absent_numbers: Sequence[str], keyword_stems: set[str]
) -> list[tuple[str, str]]:
    """Split `text` into (segment, CSS class) pairs, where the class is "number", "keyword" or empty."""
    patterns = [rf"(?<![\d.,]){re.escape(number)}(?![.,]?\d)" for number in absent_numbers]
    if keyword_stems:
        patterns.append(r"[^\W\d_]\w*")
    if not patterns:
        return [(text, "")]
    segments = []
    for index, segment in enumerate(re.split(f"({'|'.join(patterns)})", text)):
        is_match = index % 2 == 1  # re.split alternates between gaps and matches
        if is_match and segment in absent_numbers:
            segments.append((segment, "number"))
        elif is_match and keyword_stems.intersection(tokenize_stems(segment)):
            segments.append((segment, "keyword"))
        else:
            segments.append((segment, ""))
    return segments


def _extract_passage(entry: Evidence, source: str) -> dict[str, str]:
    """Return the passage of `entry` and its context, in which a partial word becomes an ellipsis."""
    before = source[max(0, entry.start - CONTEXT_LENGTH) : entry.start]
    after = source[entry.end : entry.end + CONTEXT_LENGTH]
    if entry.start > CONTEXT_LENGTH:
        before = re.sub(r"^\S*", "…", before)
    if len(after) == CONTEXT_LENGTH:
        after = re.sub(r"\S*$", "…", after, count=1)
    return {"before": before, "passage": source[entry.start : entry.end], "after": after}


def _group_by_document(drafts: Iterable[Draft]) -> list[list[Draft]]:
    groups: dict[tuple[str, str], list[Draft]] = {}
    for draft in drafts:
        groups.setdefault((draft.id, draft.title), []).append(draft)
    return list(groups.values())


def render_drafts(drafts: Iterable[Draft]) -> str:
    """Return an HTML fragment for a notebook, with the drafts of each document side by side."""
    return render_template("drafts.html", documents=_group_by_document(drafts))


def render_evidence_page(drafts: Iterable[Draft], failures: Sequence[tuple[str, str]] = ()) -> str:
    """Return a self-contained, searchable HTML page. `failures` has a (file, cause) pair for each failure."""
    documents = _group_by_document(drafts)
    statuses = [(draft.finish_reason, draft.unmet_constraints) for group in documents for draft in group]
    counts = describe_rows(pd.DataFrame(statuses, columns=["ended", "unmet_constraints"]))
    return render_template(
        "evidence.html", title="Summaries", documents=documents, counts=counts, failures=failures
    )
