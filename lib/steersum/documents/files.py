"""Shared by all readers: size limits, decoding, and the types that a reader yields."""

import io
import re
import unicodedata
import zipfile
from collections.abc import Iterator
from typing import IO, Any

lazy import chardet

from steersum.documents.document import Document

MAX_BYTES = 200 << 20  # of a file that is in memory whole
MAX_ENTRY_BYTES = 50 << 20  # of one document as it is stored: a line, a JSON object, an XML article
MAX_XML_NODES = 2_000_000  # of one document, as counted by `count_xml_nodes`
MAX_UNPACKED_BYTES = 16 << 30  # of a zip archive, whose members are streamed
MAX_CHARACTERS = 10_000_000  # of one document's text
MAX_RECORD_LINES = 500_000  # of one CSV row or tagged record
MAX_PAGES = 2_000
MAX_BLANK_LINES = 1_100_000  # consecutive; more than a worksheet has rows
MIN_UNPUNCTUATED_WORDS = 8  # for `is_prose`
ENCODING_SAMPLE_BYTES = 4 << 20
# Among all its encodings, chardet often takes English with a few signs (µ, °, ±) for another language.
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1251"]
OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"  # starts .doc and .xls files, and encrypted .docx and .xlsx files
UNPRINTABLE_PATTERN = re.compile(r"[\x00-\x08\x0e-\x1f\ud800-\udfff](?:(?<=\x1b)\[[\d;]{0,20}m)?")

Row = dict[str, Any]
# A reader yields an error if the rest of the file can still be read, and raises it otherwise.
ReaderResults = Iterator[Document | Row | ValueError]


class TableRow(Row):
    """A row of a CSV file or worksheet, with the name of its sheet and warnings about its cells."""

    sheet_name: str = ""
    warnings: tuple[str, ...] = ()


class EmptyDocumentError(ValueError):
    """An entry with nothing to summarise, such as a design patent. It is reported, and stops no other."""


def check_length(character_count: int) -> None:
    if character_count > MAX_CHARACTERS:
        raise ValueError(f"its text is longer than the limit of {MAX_CHARACTERS:,} characters.")


def make_size_error(subject: str, limit_bytes: int) -> ValueError:
    return ValueError(f"{subject} is larger than the limit of {limit_bytes >> 20:,} MB.")


def make_count_error(subject: str, limit: int) -> ValueError:
    return ValueError(f"it has more {subject} than the limit of {limit:,}.")


def count_xml_nodes(data: bytes) -> int:
    """Return an upper bound on the tags, attributes and entities in `data`, without parsing it."""
    return len(data) - len(data.translate(None, b"<=&"))


def read_bytes_limited(file: IO[bytes]) -> bytes:
    data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise make_size_error("the file", MAX_BYTES)
    return data


def open_as_text(file: IO[bytes]) -> IO[str]:
    """Wrap `file` in a decoder for its detected encoding, with universal newlines."""
    sample = file.read(ENCODING_SAMPLE_BYTES)
    file.seek(0)
    encoding = chardet.detect(sample, max_bytes=ENCODING_SAMPLE_BYTES, include_encodings=ENCODINGS)[
        "encoding"
    ]
    if not encoding:
        raise ValueError("it holds binary data, not text.")
    return io.TextIOWrapper(file, encoding)


def read_decoded(file: IO[bytes]) -> str:
    """Return all of `file` as text, without control characters or trailing spaces."""
    with open_as_text(file) as text_file:
        text = text_file.read(MAX_CHARACTERS + 1)
    check_length(len(text))
    lines = normalize_characters(text).replace("\xa0", " ").splitlines()
    return "\n".join(map(str.rstrip, lines))


def iter_lines(text_file: IO[str]) -> Iterator[str]:
    """Yield the lines of `text_file`, enforcing `MAX_ENTRY_BYTES` and `MAX_BLANK_LINES`."""
    blank_line_count = 0
    while line := text_file.readline(MAX_ENTRY_BYTES):
        if len(line) == MAX_ENTRY_BYTES:
            raise make_size_error("a line", MAX_ENTRY_BYTES)
        blank_line_count = blank_line_count + 1 if line.isspace() else 0
        if blank_line_count > MAX_BLANK_LINES:
            raise make_count_error("consecutive blank lines", MAX_BLANK_LINES)
        yield line


def open_office_file(file: IO[bytes], max_xml_bytes: int, max_xml_nodes: int) -> IO[bytes]:
    """Return a Word or Excel file in memory, after checking the size of the XML that it unpacks to."""
    data = read_bytes_limited(file)
    if data.startswith(OLE_SIGNATURE):
        raise ValueError("it is encrypted, or in the Office format of before 2007. Save a plain copy.")
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        xml_members = [member for member in archive.infolist() if member.filename.endswith((".xml", ".rels"))]
        if sum(member.file_size for member in xml_members) > max_xml_bytes:
            raise make_size_error("unpacked, its XML", max_xml_bytes)
        if sum(member.file_size for member in archive.infolist()) > 2 * MAX_BYTES:
            raise make_size_error("unpacked, the file", 2 * MAX_BYTES)
        _scan_xml_members(archive, xml_members, max_xml_nodes)
    return io.BytesIO(data)


def _scan_xml_members(archive: zipfile.ZipFile, members: list[zipfile.ZipInfo], max_xml_nodes: int) -> None:
    """Refuse too many nodes or one overlong text, which takes a fraction of the time of parsing them."""
    node_count = bytes_since_tag = 0
    for member in members:
        with archive.open(member) as xml_file:
            while chunk := xml_file.read(1 << 20):
                node_count += count_xml_nodes(chunk)
                bytes_since_tag = 0 if b"<" in chunk else bytes_since_tag + len(chunk)
                if node_count > max_xml_nodes:
                    raise make_count_error("XML tags and attributes", max_xml_nodes)
                if bytes_since_tag > MAX_ENTRY_BYTES:
                    raise make_size_error("one text in it", MAX_ENTRY_BYTES)


def normalize_characters(text: str) -> str:
    """Compose accents (NFC), and remove ANSI colour codes, control characters and lone surrogates."""
    return unicodedata.normalize("NFC", UNPRINTABLE_PATTERN.sub("", text))


def normalize_whitespace(text: str) -> str:
    return " ".join(text.split())


def is_prose(text: str) -> bool:
    """Return whether a table cell or an indented block is a sentence, and not a value, a label or code."""
    tokens = text.split()
    word_count = sum(token.strip("\"“”'‘’().,;:!?").replace("-", "").isalpha() for token in tokens)
    ends_sentence = text.rstrip().rstrip('"”’)').endswith((".", "!", "?"))
    return word_count >= len(tokens) / 2 and len(tokens) >= (2 if ends_sentence else MIN_UNPUNCTUATED_WORDS)


def remove_empty_values(meta: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in meta.items() if value}
