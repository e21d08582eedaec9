"""Parse XML, and pass each article or patent in it to the reader of its vocabulary."""

import re
from collections.abc import Callable, Iterator
from typing import IO

lazy from lxml import etree
lazy from lxml.etree import _Element as Element

from steersum.documents import files
from steersum.documents.columns import ColumnNames
from steersum.documents.document import Document
from steersum.documents.files import EmptyDocumentError, ReaderResults, make_count_error, make_size_error
from steersum.documents.formulas import get_local_name
from steersum.documents.readers.jats import parse_jats
from steersum.documents.readers.tei import parse_tei
from steersum.documents.readers.uspto import OLD_FORMAT_MESSAGE, parse_uspto

PARSERS: dict[str, Callable[[Element], Document | ValueError]] = {
    "article": parse_jats,
    "TEI": parse_tei,
    "us-patent-grant": parse_uspto,
    "us-patent-application": parse_uspto,
}
CHUNK_BYTES = 1 << 18
DECLARATION = b"<?xml version"
UTF8_BOM = b"\xef\xbb\xbf"


def read_xml(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    """Read articles and patents: alone, in an envelope such as OAI-PMH, or concatenated in a bulk file."""
    for number, data in enumerate(_split_documents(file), 1):
        if re.search(rb"<(PATDOC|patent-application-publication)\b", data[:100_000]):
            raise ValueError(OLD_FORMAT_MESSAGE)
        try:
            yield from _parse_document(data)
        except etree.XMLSyntaxError as error:
            subject = f"entry {number}" if number > 1 else "it"
            problem = (
                "is past a limit of the XML parser" if "limit" in error.msg else "is not well-formed XML"
            )
            yield ValueError(f"{subject} {problem}: {error.msg}.")
        except ValueError as error:
            yield ValueError(f"entry {number}: {error}") if number > 1 else error


def _split_documents(file: IO[bytes]) -> Iterator[bytearray]:
    """Yield each of the XML documents that are concatenated in `file`."""
    buffer, search_start = bytearray(), 1
    while chunk := file.read(CHUNK_BYTES):
        buffer += chunk
        while (end := buffer.find(DECLARATION, search_start)) > 0:
            if buffer.rfind(b"<![CDATA[", 0, end) > buffer.rfind(b"]]>", 0, end):  # XML quoted in a listing
                break
            if buffer[:end].strip(UTF8_BOM + b" \t\r\n"):
                yield buffer[:end].removesuffix(UTF8_BOM)
            del buffer[:end]
            search_start = 1
        search_start = max(1, len(buffer) - len(DECLARATION) + 1)
        if len(buffer) > files.MAX_BYTES:
            raise make_size_error("an XML document", files.MAX_BYTES)
    if buffer:
        yield buffer


def _parse_document(data: bytearray) -> ReaderResults:
    """Parse `data` incrementally, so that the limits and the memory are those of one article."""
    # Some files of PubMed Central lack the space that XML requires here.
    data[:200] = data[:200].replace(b' PUBLIC"', b' PUBLIC "')
    # Nothing but the file is read: no DTD, no external entity, no network.
    parser = etree.XMLPullParser(
        tag=[f"{{*}}{tag}" for tag in PARSERS],
        resolve_entities=False,
        load_dtd=False,
        no_network=True,
        remove_comments=True,
        remove_pis=True,
    )
    entry_count = byte_count = node_count = 0
    for start in range(0, len(data), CHUNK_BYTES):
        chunk = bytes(data[start : start + CHUNK_BYTES])
        byte_count += len(chunk)
        node_count += files.count_xml_nodes(chunk)
        if byte_count > files.MAX_ENTRY_BYTES:
            raise make_size_error("an article or patent", files.MAX_ENTRY_BYTES)
        if node_count > files.MAX_XML_NODES:
            raise make_count_error("XML tags and attributes", files.MAX_XML_NODES)
        parser.feed(chunk)
        for _, element in parser.read_events():
            files.check_length(int(element.xpath("string-length(normalize-space())")))
            yield PARSERS[get_local_name(element)](element)
            element.clear()
            entry_count += 1
            byte_count = node_count = 0
    root_name = get_local_name(parser.close())
    if root_name == "sequence-cwu":
        yield EmptyDocumentError("a sequence listing has no prose.")
    elif not entry_count:
        yield ValueError(f"XML with the root <{root_name}> holds no JATS article, TEI paper or USPTO patent.")
