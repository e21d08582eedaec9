"""The nested layouts of published data sets: S2ORC, CORD-19, eLife, and the arXiv and PubMed release."""

import json
from typing import Any

from steersum.documents.cells import convert_to_text
from steersum.documents.files import Row, remove_empty_values

S2ORC_PARSE_KEYS = ("latex_parse", "jats_parse", "pdf_parse", "grobid_parse")  # in order of accuracy


def flatten_row(row: Row) -> Row:
    """Return an S2ORC or CORD-19 paper with the columns paper_id, title, abstract and body_text.

    A row in any other layout is returned as it is.
    """
    annotated_text = row.get("content") or row.get("body")
    if "corpusid" in row and isinstance(annotated_text, dict):
        return _flatten_annotated_paper(row, annotated_text)
    metadata = row["metadata"] if isinstance(row.get("metadata"), dict) else {}
    containers = [row, metadata, *(row[key] for key in S2ORC_PARSE_KEYS if isinstance(row.get(key), dict))]
    bodies = [container.get("body_text") for container in containers]
    is_unparsed_paper = "paper_id" in row and any(key in row for key in S2ORC_PARSE_KEYS)
    if not is_unparsed_paper and not any(_is_paragraph_list(body) for body in bodies):
        return row

    def find_value(key: str) -> Any:
        return next((container[key] for container in containers if container.get(key)), None)

    scalars = {key: value for key, value in row.items() if not isinstance(value, dict | list)}
    optional_fields = remove_empty_values({key: find_value(key) for key in ("title", "doi")})
    abstract = convert_to_text(find_value("abstract"))
    return scalars | optional_fields | {"abstract": abstract, "body_text": find_value("body_text")}


def _is_paragraph_list(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(paragraph, dict) for paragraph in value)


def _flatten_annotated_paper(row: Row, annotated_text: Row) -> Row:
    """The Semantic Scholar API gives one string, and its parts as JSON lists of character offsets."""
    text, annotations = annotated_text.get("text") or "", annotated_text.get("annotations") or {}

    def get_parts(*names: str) -> list[str]:
        spans = [*json.loads(annotations.get(name) or "[]") for name in names]
        offsets = sorted({(int(span["start"]), int(span["end"])) for span in spans})
        return [text[start:end] for start, end in offsets]

    return {
        "paper_id": row["corpusid"],
        "title": row.get("title") or get_parts("title")[:1],
        "abstract": row.get("abstract") or " ".join(get_parts("abstract")),
        "body_text": get_parts("paragraph", "sectionheader", "section_header"),
    }


def split_elife_article(meta: Row, article: str) -> list[str] | None:
    """Return the sections of an article in the hub's copy of eLife, with their headings, or else None.

    The first section is the abstract, which is also stored in `meta`.
    """
    headings = convert_to_text(meta.get("section_headings")).split("\n")
    if headings[0] != "Abstract":
        return None
    sections = article.split("\n")
    meta["abstract"] = sections[0]
    return _insert_headings(sections, headings)


def list_body_lines(body: list[Any], meta: Row) -> list[str]:
    """Return the headings and paragraphs of a text that is given as a list."""
    if not _is_paragraph_list(body):
        return _insert_headings(body, meta.get("section_names") or meta.get("headings"))
    lines, previous_heading = [], ""
    for paragraph in body:
        heading = convert_to_text(paragraph.get("section") or paragraph.get("heading"))
        if heading != previous_heading:
            lines.append(heading)
        lines.append(convert_to_text(paragraph))
        previous_heading = heading
    return lines


def _insert_headings(sections: list[Any], headings: Any) -> list[str]:
    if isinstance(headings, list) and len(headings) == len(sections):
        sections = [*pair for pair in zip(headings, sections, strict=True)]
    return list(map(convert_to_text, sections))
