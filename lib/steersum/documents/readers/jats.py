"""JATS articles, as PubMed Central and most publishers give them."""

from dataclasses import replace

lazy from lxml.etree import _Element as Element

from steersum.documents.document import Document
from steersum.documents.files import remove_empty_values
from steersum.documents.formulas import get_local_name
from steersum.documents.markup import TagRules, TextExtractor

BODY_RULES = TagRules(
    blocks="p title",
    list_items="list-item",
    unread="fig fig-group table-wrap table-wrap-group table array supplementary-material media fn code",
    ignored="object-id label ref-list ack graphic inline-graphic alt-text long-desc permissions sec-meta",
)
ABSTRACT_RULES = replace(BODY_RULES, list_items="", ignored=f"{BODY_RULES.ignored} title")
LAY_SUMMARY_TYPES = ("executive-summary", "plain-language-summary", "summary", "author-summary")
TEASER_TYPES = ("graphical", "teaser", "toc", "short", "precis", "web-summary", "highlights", "key-points")
# A box of one paragraph beside a picture is that picture's caption.
PICTURE_BOX_XPATH = (
    "body//boxed-text[graphic or p[graphic or inline-graphic][not(normalize-space())]]"
    "[count(.//p[normalize-space()]) <= 1]"
)


def parse_jats(article: Element) -> Document:
    """Return the body as the text. Review letters are sub-articles, which lie outside it."""
    if article.tag != "article":  # the OAI service of PubMed Central adds a namespace
        for element in article.iter("{*}*"):
            element.tag = get_local_name(element)
    for box in article.xpath(PICTURE_BOX_XPATH):
        box.tag = "fig"
    body_extractor, front_extractor = TextExtractor(BODY_RULES), TextExtractor(ABSTRACT_RULES)
    text = body_extractor.extract_text(article.findall("body"))
    for floats_group in article.findall("floats-group"):
        body_extractor.count_unread(floats_group)

    def find_text(path: str) -> str:
        return front_extractor.extract_line(article.xpath(f"(front/article-meta/{path})[1]"))

    lay_summary, abstract = _extract_abstracts(article, front_extractor)
    date_parts = filter(None, (find_text(f"pub-date[1]/{part}") for part in ("year", "month", "day")))
    meta = {
        "abstract": abstract,
        "doi": find_text("article-id[@pub-id-type='doi']"),
        "date": "-".join(part.zfill(2) for part in date_parts),
        "unread_characters": body_extractor.unread_characters,
    }
    references = tuple(filter(None, (lay_summary, abstract)))
    return Document("", text, find_text("title-group/article-title"), references, remove_empty_values(meta))


def _extract_abstracts(article: Element, extractor: TextExtractor) -> tuple[str, str]:
    """Return the lay summary and the main abstract. Publishers choose `abstract-type` freely."""
    texts_by_type: dict[str, str] = {}
    for abstract in article.findall("front/article-meta/abstract"):
        for paragraph in abstract.xpath(".//p[bold = 'DOI:']"):
            paragraph.clear()
        if text := extractor.extract_line([abstract]):
            texts_by_type.setdefault(abstract.get("abstract-type", "").lower(), text)
    lay_types = [name for name in LAY_SUMMARY_TYPES if name in texts_by_type]
    lay_summary = texts_by_type[lay_types[0]] if lay_types else ""
    other_types = [name for name in texts_by_type if name not in lay_types]
    main_types = [name for name in other_types if not name.endswith(TEASER_TYPES)]
    if not main_types and not lay_summary:
        main_types = [name for name in other_types if name != "graphical"]
    longest_text = max((texts_by_type[name] for name in main_types), key=len, default="")
    return lay_summary, texts_by_type.get("", longest_text)
