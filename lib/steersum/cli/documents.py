"""`steersum read`, and the input and output handling that it shares with `summarize` and `score`."""

import shutil
import sys
import textwrap
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, islice
from pathlib import Path
from typing import Any

import pandas as pd

from steersum.cli import format_option, parse_arguments, print_error, strip_control_characters
from steersum.documents.document import Document
from steersum.documents.loading import stream
from steersum.documents.records import ColumnOptions
from steersum.documents.sources import walk_directory
from steersum.reports import export

BATCH_CHARACTERS = 20_000_000  # of the documents that are in memory at one time
MAX_TERMINAL_WIDTH = 100
SETTING_COLUMNS = ("model", "prompt_template", "guidance", "temperature", "seed")


def add_io_arguments(parser: ArgumentParser, paths_argument: str) -> None:
    """Add the input paths, `--split`, the column options and `--out`.

    `paths_argument` is "paths" for a positional argument, which also adds `--limit`, or an option such as
    "--data". The value is stored in `args.paths` in both cases.
    """
    is_option = paths_argument.startswith("-")
    option_settings: Any = {"required": True, "dest": "paths"} if is_option else {}
    paths_help = "files, directories or a data set's hub id"
    parser.add_argument(paths_argument, nargs="+", metavar="PATH", help=paths_help, **option_settings)
    parser.add_argument("--split", help="the split of a data set, such as test")
    for option in ColumnOptions.__annotations__:
        column_help = f"a table's column for the {option.removesuffix('_column')}, if its name is unusual"
        parser.add_argument(format_option(option), metavar="NAME", help=column_help)
    parser.add_argument("--out", type=expand_path, metavar="FILE", help=f"one of {' '.join(export.FORMATS)}")
    parser.set_defaults(limit=None)
    if not is_option:
        parser.add_argument("--limit", type=parse_count, metavar="N", help="only the first N documents")


def expand_path(path: str) -> Path:
    return Path(path).expanduser()


def parse_count(text: str) -> int:
    count = int(text)
    if count < 1:
        raise ValueError(text)
    return count


def validate_output_path(output_path: Path | None, sources: Sequence[str]) -> None:
    """Refuse an `output_path` that is an input. Earlier summaries in an input directory are not inputs."""
    if output_path is None:
        return
    export.check_output_path(output_path)
    if not output_path.exists():
        return
    for source in map(expand_path, sources):
        is_input = any(path.exists() and output_path.samefile(path) for path in walk_directory(source))
        if is_input and not (source.is_dir() and export.is_summaries_file(output_path)):
            raise ValueError(f"{output_path} is one of the inputs, and is left alone. Choose another --out.")


class InputBatches:
    """The documents of `args.paths`, as an iterable of batches.

    A file or document that cannot be read is printed, appended to `failures` and skipped.
    """

    def __init__(self, args: Namespace) -> None:
        validate_output_path(args.out, args.paths)
        self.failures: list[tuple[str, str]] = []  # (file or document, cause)
        self.document_count = 0
        directories = filter(Path.is_dir, map(expand_path, args.paths))
        paths = chain.from_iterable(map(walk_directory, directories))
        earlier_outputs = list(filter(export.is_summaries_file, paths))
        for path in earlier_outputs:
            print_error(f"Passed over {path}, which steersum wrote.")
        columns: Any = {option: getattr(args, option) for option in ColumnOptions.__annotations__}
        docs = stream(args.paths, args.split, self.record_error, earlier_outputs, **columns)
        self._docs = islice(docs, args.limit)

    def record_error(self, name: str, cause: object) -> None:
        """Print and count a failure of the file or document `name`."""
        print_error(f"steersum: {name}: {cause}")
        shareable_name = Path(name).name if Path(name).is_absolute() else name
        self.failures.append((shareable_name, str(cause)))

    def __iter__(self) -> Iterator[list[Document]]:
        batch, character_count = [], 0
        for doc in self._docs:
            batch.append(doc)
            self.document_count += 1
            character_count += len(doc.text)
            if character_count > BATCH_CHARACTERS:
                yield batch
                batch, character_count = [], 0
        if batch:
            yield batch
        if not self.document_count:
            raise ValueError("No document could be read.")

    def report_status(self, output_path: Path | None) -> int:
        """Print the counts of documents and failures, and return the exit status."""
        counts = f"Documents: {self.document_count:,}. Failures: {len(self.failures):,}."
        if output_path:
            print_error(f"{counts} Wrote {output_path}")
        elif self.failures:
            print_error(counts)
        return 1 if self.failures else 0


def emit_rows(
    frames: Iterable[pd.DataFrame],
    output_path: Path | None,
    body_column: str,
    failures: Sequence[tuple[str, str]] = (),
) -> None:
    """Write rows to `output_path`, else as JSON lines to a pipe, else each `body_column` to the terminal.

    A workbook lists `failures` in a second sheet. The list may grow while `frames` is consumed.
    """
    if output_path:
        export.write_rows(output_path, frames, failures)
    elif not sys.stdout.isatty():
        sys.stdout.writelines(map(export.format_json_lines, frames))
    else:
        for frame in frames:
            for row in frame.fillna({body_column: ""}).to_dict("records"):
                print(strip_control_characters(_format_terminal_row(row, body_column)))


def _format_terminal_row(row: Mapping[Any, Any], body_column: str) -> str:
    heading = ": ".join(filter(None, [row["id"], row["title"]]))
    lines = [heading, "", *row[body_column].splitlines()]
    # A sweep prints several rows for each document, which only their settings tell apart.
    notes = [f"{name}: {row[name]}" for name in SETTING_COLUMNS if name in row and pd.notna(row[name])]
    if "ended" in row and (row["ended"] != "complete" or row["read"] < 100):
        notes.append(f"{row['ended']}; {row['read']:.0f}% of the document read")
    if "ended" in row and row.get("unmet_constraints"):
        notes.append(f"unmet: {', '.join(row['unmet_constraints'])}")
    if notes:
        lines.append(f"({'; '.join(notes)})")
    width = min(shutil.get_terminal_size().columns, MAX_TERMINAL_WIDTH)
    return "".join(textwrap.fill(line, width) + "\n" for line in lines)


def run_read(parser: ArgumentParser, arguments: list[str]) -> int:
    add_io_arguments(parser, "paths")
    args = parse_arguments(parser, arguments)
    batches = InputBatches(args)
    frames = (pd.DataFrame(map(_convert_to_row, docs), dtype=object) for docs in batches)
    emit_rows(frames, args.out, "text", batches.failures)
    return batches.report_status(args.out)


def _convert_to_row(doc: Document) -> dict[str, object]:
    fields = {"id": doc.id, "title": doc.title, "text": doc.text, "references": doc.references}
    return fields | {name: value for name, value in doc.meta.items() if name not in fields}
