"""Build a Document from the title and text of a Markdown or Word file."""

import re

from steersum.documents.document import Document
from steersum.documents.files import remove_empty_values

SECTION_HEADING_PATTERN = re.compile(r"(?i)[\d. ]*(?:abstract|introduction|background|summary)")


def build_document(title: str, text: str, unread_characters: int) -> Document:
    """A `title` such as "Introduction" is the first heading of the text, formatted as a title."""
    if SECTION_HEADING_PATTERN.fullmatch(title):
        title, text = "", text and f"{title}\n{text}"
    return Document("", text, title, meta=remove_empty_values({"unread_characters": unread_characters}))
