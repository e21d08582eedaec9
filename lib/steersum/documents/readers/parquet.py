"""Parquet files, a batch of rows at a time."""

from typing import IO

lazy from pyarrow.parquet import ParquetFile

from steersum.documents import files
from steersum.documents.columns import ColumnNames
from steersum.documents.files import ReaderResults, make_size_error

BATCH_ROWS = 4
MAX_COMPRESSION_RATIO = 100  # of a column larger than `MAX_ENTRY_BYTES`; prose compresses about threefold


def read_parquet(file: IO[bytes], column_names: ColumnNames) -> ReaderResults:
    table = ParquetFile(file, buffer_size=1 << 20)
    for group in map(table.metadata.row_group, range(table.num_row_groups)):
        if group.total_byte_size > files.MAX_UNPACKED_BYTES:
            raise make_size_error("unpacked, a row group", files.MAX_UNPACKED_BYTES)
        if group.total_byte_size > files.MAX_ENTRY_BYTES * max(group.num_rows, 1):
            raise make_size_error("unpacked, a row", files.MAX_ENTRY_BYTES)
        for column in map(group.column, range(group.num_columns)):
            max_size = max(files.MAX_ENTRY_BYTES, MAX_COMPRESSION_RATIO * column.total_compressed_size)
            if column.total_uncompressed_size > max_size:
                raise make_size_error(f"unpacked, the column {column.path_in_schema!r}", max_size)
    for batch in table.iter_batches(batch_size=BATCH_ROWS, use_threads=False):
        yield from batch.to_pylist()
