"""TEI, as GROBID writes it for a PDF."""

from dataclasses import replace

lazy from lxml.etree import _Element as Element

from steersum.documents.document import Document
from steersum.documents.files import remove_empty_values
from steersum.documents.markup import TagRules, TextExtractor

BODY_RULES = TagRules(
    blocks="div p head", list_items="item", unread="figure table note", ignored="label listBibl fw"
)
HEADER_RULES = replace(BODY_RULES, list_items="", ignored=f"{BODY_RULES.ignored} head")


def parse_tei(root: Element) -> Document:
    """Return the body as the text, and the abstract as the reference."""
    body_extractor, header_extractor = TextExtractor(BODY_RULES), TextExtractor(HEADER_RULES)
    text = body_extractor.extract_text(root.findall("{*}text/{*}body"))

    def find_text(path: str) -> str:
        return header_extractor.extract_line(root.findall(f"{{*}}teiHeader//{path}")[:1])

    abstract = find_text("{*}abstract")
    date = root.find("{*}teiHeader//{*}date[@type='published']")
    meta = {
        "abstract": abstract,
        "doi": find_text("{*}idno[@type='DOI']"),
        "date": None if date is None else date.get("when"),
        "unread_characters": body_extractor.unread_characters,
    }
    references = (abstract,) if abstract else ()
    return Document("", text, find_text("{*}titleStmt/{*}title"), references, remove_empty_values(meta))
