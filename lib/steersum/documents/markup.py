"""Extract prose from XML and HTML elements, with each heading, paragraph and list item on its own line."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from html.entities import html5

lazy from lxml import etree
lazy from lxml.etree import _Element as Element

from steersum.documents.files import is_prose, normalize_characters, normalize_whitespace
from steersum.documents.formulas import IMAGE_PLACEHOLDER, format_latex, format_mathml, get_local_name
from steersum.documents.notation import (
    SOFT_SPACE,
    mark_citation,
    mark_subscript,
    mark_superscript,
    resolve_marks,
)

LINE_BREAK = "\0"  # XML cannot contain this character, and its own newlines are only white space
SPACED_TAGS = {"br", "break", "lb", "term", "claim-text", "s"}
FORMULA_TAGS = {"inline-formula", "disp-formula", "formula", "maths", "chemistry"}
MATHML_TOKEN_TAGS = {"mi", "mn", "mo", "mtext", "ms"}


@dataclass(frozen=True)
class TagRules:
    """How one XML vocabulary maps to text. Each field is a string of space-separated tags."""

    blocks: str  # start a line
    list_items: str = ""  # start a line with "- "
    unread: str = ""  # content that is left out of the text, and counted
    ignored: str = ""  # not content, such as identifiers and bibliographies


HTML_RULES = TagRules(
    blocks="p div section blockquote h1 h2 h3 h4 h5 h6 dt dd summary",
    list_items="li list-item",
    unread="figure figcaption caption pre aside strike",
    ignored="script style del label",
)
HTML_TAGS = (
    "a abbr article aside b big blockquote bold br caption center cite code col colgroup dd del details div"
    " dl dt em figcaption figure font h[1-6] hr i img inf ins italic kbd li mark ol p pre script section"
    " small span strike strong style sub summary sup table tbody td tfoot th thead tr u ul"
).replace(" ", "|")
# Attributes need a value, so that "a<b and c>d" is not a tag.
HTML_TAG_PATTERN = re.compile(
    rf"""</?(?:{HTML_TAGS}|(?:jats|mml):[\w-]+)(?:\s+[\w:-]+=(?:"[^"<]*"|'[^'<]*'|[^\s"'<>]+))*\s*/?>""",
    re.IGNORECASE,
)


class TextExtractor:
    """Converts elements to text, and adds the length of what it leaves out to `unread_characters`."""

    def __init__(self, rules: TagRules) -> None:
        self.unread_characters = 0
        self._actions = {tag: action for action, tags in vars(rules).items() for tag in tags.split()}

    def extract_text(self, elements: Iterable[Element]) -> str:
        lines = LINE_BREAK.join(map(self._render_element, elements)).split(LINE_BREAK)
        text = "\n".join(filter(None, (normalize_whitespace(resolve_marks(line)) for line in lines)))
        return normalize_characters(text)

    def extract_line(self, elements: Iterable[Element]) -> str:
        return self.extract_text(elements).replace("\n", " ")

    def count_unread(self, element: Element) -> None:
        self.unread_characters += len(normalize_whitespace("".join(element.itertext())))

    def _render_element(self, element: Element) -> str:
        if element.tag is etree.Entity:  # a named character such as &alpha; is looked up, never expanded
            return html5.get(element.text[1:], "")
        tag = get_local_name(element)
        action = self._actions.get(tag)
        if action == "unread":
            self.count_unread(element)
            return " "
        if action == "ignored" or not tag:
            return ""
        if tag == "math":
            return SOFT_SPACE + self._render_mathml(element) + SOFT_SPACE
        if tag == "tex-math":
            return SOFT_SPACE + format_latex(element.text or "") + SOFT_SPACE
        if tag == "alternatives" and (choices := element.findall("{*}math") + element.findall("{*}tex-math")):
            return self._render_element(choices[0])

        content = self._render_children(element)
        if action == "blocks":
            return LINE_BREAK + content + LINE_BREAK
        if action == "list_items":
            item = re.sub(r"^[\s\0]+(?:- )?", "", LINE_BREAK + content)
            return f"{LINE_BREAK}- {item}{LINE_BREAK}" if item else ""
        if tag in ("td", "th"):
            if is_prose(content.replace(LINE_BREAK, " ")):
                return LINE_BREAK + content + LINE_BREAK
            self.unread_characters += len(content.strip())
            return LINE_BREAK
        return _format_inline(element, tag, content)

    def _render_children(self, element: Element) -> str:
        pieces = [element.text or ""]
        for child in element:
            pieces += self._render_element(child), child.tail or ""
        return "".join(pieces)

    def _render_mathml(self, element: Element) -> str:
        if get_local_name(element) in MATHML_TOKEN_TAGS:
            text = self._render_children(element)
            return text if get_local_name(element) == "mtext" else text.strip()
        return format_mathml(element, [self._render_mathml(child) for child in element.iterchildren("*")])


def _format_inline(element: Element, tag: str, content: str) -> str:
    if tag in FORMULA_TAGS:
        formula = content.strip() or IMAGE_PLACEHOLDER
        return formula if tag == "inline-formula" else f" {formula} "
    if tag in SPACED_TAGS:
        return f" {content} "
    if tag in ("xref", "ref"):
        target_type = element.get("ref-type") or element.get("type")
        if target_type in ("fn", "foot"):
            return ""
        return mark_citation(content) if target_type == "bibr" else content
    style = element.get("rend", "") if tag == "hi" else tag  # TEI writes <hi rend="superscript">
    if style in ("sup", "sup2", "superscript"):
        return mark_superscript(content.replace(LINE_BREAK, " "))
    if style in ("sub", "sub2", "inf", "subscript"):
        return mark_subscript(content.replace(LINE_BREAK, " "))
    return content


def escape_unknown_tags(html: str) -> str:
    """Escape each "<" that starts no known tag or comment, so that "flow<limit" stays text."""

    def escape_bracket(match: re.Match[str]) -> str:
        return "<" if HTML_TAG_PATTERN.match(html, match.start()) else "&lt;"

    return re.sub("<(?!!--)", escape_bracket, html)


def parse_html(html: str) -> Element:
    """Return the <body> of an HTML fragment, in which JATS and MathML tags may have their prefixes."""
    html = re.sub(r"(</?)(?:jats|mml):", r"\1", re.sub(r"(</?)jats:title\b", r"\1h2", html))
    parser = etree.HTMLParser(remove_comments=True, huge_tree=True)
    return etree.fromstring(f"<html><body>{html}</body></html>", parser).find("body")
