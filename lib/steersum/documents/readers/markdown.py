"""Markdown, which is rendered to HTML and read from that."""

import html
import re
from typing import IO

lazy from markdown_it import MarkdownIt
lazy from markdown_it.token import Token
lazy from mdit_py_plugins.dollarmath import dollarmath_plugin
lazy from mdit_py_plugins.footnote import footnote_plugin

from steersum.documents.columns import ColumnNames
from steersum.documents.files import ReaderResults, is_prose, read_decoded
from steersum.documents.formulas import format_latex
from steersum.documents.markup import HTML_RULES, TextExtractor, escape_unknown_tags, parse_html
from steersum.documents.readers.blocks import build_document

FRONT_MATTER_PATTERN = re.compile(r"---\n(\w[\w-]*:.*?\n)---$", re.DOTALL | re.MULTILINE)
# The HTML of the tokens whose content is not prose. `HTML_RULES` counts <aside> and <strike> as unread.
TOKEN_HTML = {
    "footnote_ref": "",
    "footnote_anchor": "",
    "footnote_block_open": "<aside>",
    "footnote_block_close": "</aside>",
    "s_open": "<strike>",
    "s_close": "</strike>",
}


def read_markdown(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    source, title = read_decoded(file).lstrip("\n"), ""
    if front_matter := FRONT_MATTER_PATTERN.match(source):
        source = source[front_matter.end() :]
        if title_line := re.search(r"(?m)^title:(.*)", front_matter[1]):
            title = title_line[1].strip(" \"'")

    parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin, inline=False)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False, double_inline=True)
    tokens = parser.parse(source)
    for token in tokens:
        _restore_asterisks(token.children or [])
        for part in (token, *(token.children or ())):
            replacement = _render_token(part, parser)
            if replacement is not None:
                part.type, part.content = "html_inline", replacement
    body = parse_html(parser.renderer.render(tokens, parser.options, {}))

    extractor = TextExtractor(HTML_RULES)
    if not title and len(body) and body[0].tag == "h1" and not (body.text or "").strip():
        title = extractor.extract_line([body[0]])
        body[0].clear(keep_tail=True)
    text = extractor.extract_text([body])
    yield build_document(title, text, extractor.unread_characters)


def _render_token(token: Token, parser: MarkdownIt) -> str | None:
    """Return the HTML of `token`, or None if the default rendering is right."""
    if token.type in ("html_inline", "html_block"):
        return escape_unknown_tags(token.content)
    if token.type.startswith("math_"):
        formula = html.escape(format_latex(token.content))
        return f"<p>{formula}</p>" if token.block else formula
    if token.type == "code_block" and is_prose(token.content):  # an indented paragraph
        return f"<p>{escape_unknown_tags(parser.renderInline(token.content))}</p>"
    return TOKEN_HTML.get(token.type)


def _restore_asterisks(tokens: list[Token]) -> None:
    """Turn emphasis that opens inside a word back into text, since 2*3*4 is a product."""
    is_literal_stack = []
    for index, token in enumerate(tokens):
        if token.tag not in ("em", "strong"):
            continue
        if token.nesting == 1:
            preceding_text = tokens[index - 1].content if index else ""
            is_literal_stack.append(bool(re.match(r"[\w)]", preceding_text[-1:])))
        is_literal = is_literal_stack[-1] if token.nesting == 1 else is_literal_stack.pop()
        if is_literal:
            token.type, token.content = "text", token.markup
