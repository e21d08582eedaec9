"""USPTO grants and applications, in the XML format of 2005 and later."""

import re

lazy from lxml.etree import _Element as Element

from steersum.documents.document import Document
from steersum.documents.files import EmptyDocumentError, remove_empty_values
from steersum.documents.markup import TagRules, TextExtractor

RULES = TagRules(blocks="p heading li claim dt dd", unread="tables table")
OLD_FORMAT_MESSAGE = "it is in a USPTO format of before 2005, which is not supported."
BIBLIOGRAPHY_XPATH = "*[starts-with(name(), 'us-bibliographic-data')]"
# The filing dates of the applications from which a patent may claim priority, its own included.
PRIORITY_DATE_PATHS = (
    "application-reference/document-id/date",
    "priority-claims/priority-claim/date",
    "pct-or-regional-filing-data/document-id/date",
    "us-related-documents/us-provisional-application/document-id/date",
    "us-related-documents/*/relation/parent-doc/document-id/date",
)
CANCELLED_CLAIM_PATTERN = re.compile(r"(?i)[\W\d]*cancell?ed\W*")


def parse_uspto(root: Element) -> Document | ValueError:
    """Return the description as the text, and the abstract as the reference."""
    extractor = TextExtractor(RULES)
    country, number, kind, date = (
        _find_text(root, f"publication-reference/document-id/{part}")
        for part in ("country", "doc-number", "kind", "date")
    )
    patent_id = country + re.sub(r"^(\D*)0+", r"\1", number) + kind
    if _find_text(root, "application-reference[@appl-type='design']"):
        return EmptyDocumentError(
            f"{patent_id} is a design patent, which has drawings and no prose to summarise."
        )

    text = extractor.extract_text(root.findall("description"))
    unread_characters = extractor.unread_characters
    abstract = extractor.extract_line(root.findall("abstract"))
    claims = [extractor.extract_line([claim]) for claim in root.findall("claims/claim")]
    meta = {
        "date": _format_date(date),
        "filing_date": _format_date(_find_text(root, "application-reference/document-id/date")),
        "priority_date": _find_priority_date(root),
        "assignee": "; ".join(_list_assignees(root, extractor)),
        "class": _find_ipc_class(root),
        "first_claim": next((claim for claim in claims if not CANCELLED_CLAIM_PATTERN.fullmatch(claim)), ""),
        "claims": "\n".join(claims),
        "abstract": abstract,
        "unread_characters": unread_characters,
    }
    references = (abstract,) if abstract else ()
    return Document(
        patent_id, text, _find_text(root, "invention-title"), references, remove_empty_values(meta)
    )


def _find_text(root: Element, path: str) -> str:
    """Return the text of the first element at `path` in the bibliographic data."""
    return TextExtractor(RULES).extract_line(root.xpath(f"({BIBLIOGRAPHY_XPATH}/{path})[1]"))


def _format_date(date: str) -> str:
    return re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", date)


def _find_priority_date(root: Element) -> str:
    dates = [*root.xpath(f"{BIBLIOGRAPHY_XPATH}/{path}/text()") for path in PRIORITY_DATE_PATHS]
    valid_dates = [date.strip() for date in dates if re.fullmatch(r"(?:19|20)\d{6}", date.strip())]
    return _format_date(min(valid_dates, default=""))


def _list_assignees(root: Element, extractor: TextExtractor) -> list[str]:
    assignees = root.xpath("*/assignees/assignee")
    names = []
    for assignee in assignees or root.xpath("*//*[@applicant-authority-category='assignee']"):
        personal_name = assignee.xpath(".//first-name") + assignee.xpath(".//last-name")
        names.append(extractor.extract_line(assignee.xpath(".//orgname") or personal_name))
    return names


def _find_ipc_class(root: Element) -> str:
    section, main_class, subclass, group, subgroup = (
        _find_text(root, f"classifications-ipcr/classification-ipcr[1]/{part}")
        for part in ("section", "class", "subclass", "main-group", "subgroup")
    )
    if section:
        return f"{section}{main_class}{subclass} {group}/{subgroup}"
    return re.sub(r"^(\w{4})[ 0]*", r"\1 ", _find_text(root, "classification-ipc/main-classification"))
