"""Word documents, as Word displays them with tracked changes accepted."""

import re
from typing import IO

lazy import docx
lazy from lxml.etree import _Element as Element

from steersum.documents import files
from steersum.documents.columns import ColumnNames
from steersum.documents.files import (
    ReaderResults,
    is_prose,
    normalize_characters,
    normalize_whitespace,
    open_office_file,
)
from steersum.documents.formulas import IMAGE_PLACEHOLDER, format_omml, get_local_name
from steersum.documents.notation import (
    SOFT_SPACE,
    SYMBOL_FONT,
    mark_subscript,
    mark_superscript,
    resolve_marks,
)
from steersum.documents.readers.blocks import build_document

type Properties = dict[str, str]  # of a run or paragraph, by local tag name

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
RUN_CHARACTERS = {"tab": " ", "ptab": " ", "br": " ", "cr": " ", "noBreakHyphen": "-"}
MIN_SUPERSCRIPT_POSITION = 4  # in half-points, for text that is raised by hand
MAX_HEADING_WORDS = 8
WINGDINGS_FONT = {0xF0DF: "←", 0xF0E0: "→", 0xF0E1: "↑", 0xF0E2: "↓", 0xF0E8: "→", 0xF0FB: "✗", 0xF0FC: "✓"}


def read_docx(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    """Captions, text boxes, footnotes and table cells that are not prose are left out, and counted."""
    document = docx.Document(open_office_file(file, files.MAX_ENTRY_BYTES, files.MAX_XML_NODES))
    body = document.element.body
    files.check_length(int(body.xpath("string-length()")))
    styles = StyleSheet(document.styles.element)
    title, unread_characters = "", _count_note_characters(document)
    lines: list[str] = []
    for paragraph in body.iter(f"{W}p"):
        containers = set(map(get_local_name, paragraph.iterancestors()))
        properties = styles.resolve_properties(paragraph.find(f"{W}pPr"))
        style_name = properties.get("name", "").lower()
        if "Fallback" in containers or style_name.startswith("toc") or "bibliography" in style_name:
            continue
        content = resolve_marks(_render_content(paragraph, styles, properties))
        text = normalize_whitespace(normalize_characters(content))
        is_heading = style_name.startswith(("title", "heading"))
        is_table_value = "tc" in containers and not (is_heading or is_prose(text))
        if is_table_value or "txbxContent" in containers or style_name.startswith("caption"):
            unread_characters += len(text)
        elif style_name.startswith("title") and not (title or lines):
            title = text
        elif text:
            is_list_item = not is_heading and _is_list_item(paragraph, properties, text)
            lines.append(f"- {text}" if is_list_item else text)
    yield build_document(title, "\n".join(lines), unread_characters)


class StyleSheet:
    """Resolves the formatting that paragraphs and runs inherit from their styles."""

    def __init__(self, styles_element: Element) -> None:
        self._elements = {style.get(f"{W}styleId"): style for style in styles_element.iter(f"{W}style")}
        self._properties: dict[str | None, Properties] = {}

    def resolve_properties(self, properties_element: Element | None) -> Properties:
        """Return the properties in a <w:pPr> or <w:rPr>, over those of the style that it names."""
        properties = _read_properties(properties_element)
        return self._resolve_style(properties.get("pStyle") or properties.get("rStyle")) | properties

    def _resolve_style(self, style_id: str | None) -> Properties:
        if style_id not in self._properties:
            self._properties[style_id] = {}  # ends a cycle of styles that are based on each other
            if (style := self._elements.get(style_id)) is not None:
                properties = _read_properties(style)
                for tag in ("pPr", "rPr"):
                    properties |= _read_properties(style.find(W + tag))
                self._properties[style_id] = self._resolve_style(properties.get("basedOn")) | properties
        return self._properties[style_id]


def _read_properties(element: Element | None) -> Properties:
    properties = {}
    for child in () if element is None else element:
        name = get_local_name(child)
        if name == "rFonts":
            properties[name] = child.get(f"{W}ascii", "")
        elif name == "numPr":
            numbering = child.find(f"{W}numId")
            properties[name] = "true" if numbering is None else numbering.get(f"{W}val", "0")
        else:
            properties[name] = child.get(f"{W}val", "true")
    return properties


def _is_enabled(properties: Properties, name: str) -> bool:
    return properties.get(name, "0") not in ("0", "false", "off")


def _is_list_item(paragraph: Element, properties: Properties, text: str) -> bool:
    """A short numbered paragraph in bold or capitals is a heading without a heading style."""
    if not _is_enabled(properties, "numPr"):
        return False
    is_bold = all(run.find(f"{W}rPr/{W}b") is not None for run in paragraph.iter(f"{W}r"))
    return len(text.split()) > MAX_HEADING_WORDS or not (is_bold or text.isupper())


def _render_content(element: Element, styles: StyleSheet, paragraph_properties: Properties) -> str:
    pieces = []
    for child in element:
        name = get_local_name(child)
        if name == "r":
            properties = paragraph_properties | styles.resolve_properties(child.find(f"{W}rPr"))
            pieces.append(_render_run(child, properties))
        elif name == "oMath":
            pieces.append(SOFT_SPACE + format_omml(child) + SOFT_SPACE)
        elif name not in ("pPr", "del", "moveFrom", "Fallback"):  # a link, an insertion or a content control
            pieces.append(_render_content(child, styles, paragraph_properties))
    return "".join(pieces)


def _render_run(run: Element, properties: Properties) -> str:
    if any(_is_enabled(properties, name) for name in ("vanish", "strike", "dstrike")):
        return ""
    text = "".join(_render_run_child(child, properties.get("rFonts", "")) for child in run)
    position = properties.get("position", "0")
    is_raised = position.isdigit() and int(position) >= MIN_SUPERSCRIPT_POSITION
    if properties.get("vertAlign") == "superscript" or is_raised:
        return mark_superscript(text)
    return mark_subscript(text) if properties.get("vertAlign") == "subscript" else text


def _render_run_child(element: Element, font: str) -> str:
    name = get_local_name(element)
    if name == "t":
        return _decode_font(element.text or "", font)
    if name == "sym":
        return _decode_font(chr(int(element.get(f"{W}char", "FFFD"), 16)), element.get(f"{W}font", font))
    if name == "object":  # the Equation Editor of before 2007, or MathType
        is_equation = any(part.get("ProgID", "").startswith("Equation") for part in element)
        return IMAGE_PLACEHOLDER if is_equation else ""
    return RUN_CHARACTERS.get(name, "")


def _decode_font(text: str, font: str) -> str:
    if font.lower() in ("symbol", "symbolmt", "symbol mt"):
        return text.translate(SYMBOL_FONT)
    return text.translate(WINGDINGS_FONT) if font == "Wingdings" else text


def _count_note_characters(document: docx.document.Document) -> int:
    relationships = document.part.rels.values()
    parts = [link.target_part for link in relationships if link.reltype.endswith(("/footnotes", "/endnotes"))]
    return sum(len(re.sub(rb"<[^<>]*>", b"", part.blob).strip()) for part in parts)
