"""Plain text, and the collections that are published or saved with the suffix .txt."""

import io
import re
from typing import IO, cast

from steersum.documents.columns import ColumnNames
from steersum.documents.document import Document
from steersum.documents.files import ReaderResults, open_as_text, read_decoded
from steersum.documents.readers.csv import read_csv, split_header_line
from steersum.documents.readers.header import HEADER_SEARCH_ROWS, score_header
from steersum.documents.readers.json import read_jsonl
from steersum.documents.readers.tagged import SAMPLE_CHARACTERS, detect_tagged_format, read_tagged
from steersum.documents.readers.uspto import OLD_FORMAT_MESSAGE


def read_text(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    """Read prose, or JSON lines as arXiv and PubMed are released, a tagged export, or a delimited table."""
    text_file = cast(io.TextIOWrapper, open_as_text(file))
    text_file.reconfigure(errors="replace")
    sample = text_file.read(SAMPLE_CHARACTERS)
    text_file.detach()  # or it would close `file`
    file.seek(0)
    if re.match(r"(HHHHHT.*\s+)?PATN\s+WKU", sample):
        raise ValueError(OLD_FORMAT_MESSAGE)
    if re.match(r'\s*(?:\[\s*)?\{\s*"', sample):
        yield from read_jsonl(file, column_names)
    elif detect_tagged_format(sample):
        yield from read_tagged(file, column_names)
    elif _is_table(sample, column_names):
        yield from read_csv(file, column_names)
    else:
        yield Document("", read_decoded(file).strip())


def _is_table(sample: str, column_names: ColumnNames) -> bool:
    """A header is the first line, or stands below title rows and names the text column between tabs."""
    for index, line in enumerate(sample.splitlines()[:HEADER_SEARCH_ROWS]):
        standard_count, has_text = score_header(split_header_line(line), column_names)
        is_delimited = "\t" in line or ", " not in line
        if standard_count > 1 and is_delimited and (index == 0 or (has_text and "\t" in line)):
            return True
    return False
