"""`steersum summarize`."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from steersum.cli import format_option, parse_arguments, print_error
from steersum.cli.documents import InputBatches, add_io_arguments, emit_rows
from steersum.cli.field_options import REPEATABLE_OPTIONS, add_field_options, add_setting_options
from steersum.documents.document import Document
from steersum.documents.numerals import remove_reference_numerals
from steersum.extractive.briefs import BRIEF_COLUMNS
from steersum.methods import METHODS
from steersum.pipeline import run_grid
from steersum.pipeline.grid import build_grid
from steersum.pipeline.user_methods import resolve_method
from steersum.prompts import Intent
from steersum.reports import export
from steersum.utils.output_files import write_output
lazy from steersum.reports.evidence import build_drafts, render_evidence_page

MAX_LISTED_CONSTRAINTS = 8


def run_summarize(parser: ArgumentParser, arguments: list[str]) -> int:
    args, settings = _parse_summarize_arguments(parser, arguments)
    intent_fields = {name: value for name, value in vars(args).items() if name in Intent.model_fields}
    if "guidance" in intent_fields:  # As a keyword of the grid, it can be a sweep.
        settings["guidance"] = intent_fields.pop("guidance")
    # For a method without the setting, the numerals are removed from its finished summaries.
    remove_numerals = not args.numerals and "numerals" not in settings
    intent = Intent(**intent_fields)
    grid = build_grid(args.method, intent, settings, args.workers)  # It validates before any file is read.
    unset_fields = Intent.model_fields.keys() - intent.get_requested_fields().keys() - settings.keys()
    batches, counts = InputBatches(args), _RowCounts()

    def summarize_batch(docs: list[Document]) -> pd.DataFrame:
        rows = run_grid(grid, docs, args.store)
        _report_problems(rows, batches)
        counts.add_rows(rows)
        return rows

    def build_table(docs: list[Document]) -> pd.DataFrame:
        rows = summarize_batch(docs).drop(columns=["spans", *unset_fields], errors="ignore")
        return _add_document_columns(rows, docs, remove_numerals)

    if args.out and args.out.suffix.lower() == ".html":
        drafts = [*build_drafts(summarize_batch(docs), docs, args.judge, args.numerals) for docs in batches]
        write_output(args.out, [render_evidence_page(drafts, batches.failures)])
    else:
        emit_rows(map(build_table, batches), args.out, "summary", batches.failures)
    counts.print_counts()
    return batches.report_status(args.out)


@dataclass
class _RowCounts:
    """The summaries that were written, but not as requested."""

    total: int = 0
    truncated: int = 0
    unmet: int = 0
    by_constraint: Counter[str] = field(default_factory=Counter)

    def add_rows(self, rows: pd.DataFrame) -> None:
        self.total += len(rows)
        self.truncated += int(rows["ended"].eq("cut").sum())
        for constraints in filter(None, rows["unmet_constraints"]):
            self.unmet += 1
            self.by_constraint.update(constraints)

    def print_counts(self) -> None:
        if self.truncated:
            print_error(f"Truncated: {self.truncated:,} of {self.total:,} summaries. Raise --max-new-tokens.")
        if self.unmet:
            most_common = self.by_constraint.most_common(MAX_LISTED_CONSTRAINTS)
            details = "; ".join(f"{constraint} ({count:,})" for constraint, count in most_common)
            print_error(f"Unmet constraints: {self.unmet:,} of {self.total:,} summaries: {details}.")


def _report_problems(rows: pd.DataFrame, batches: InputBatches) -> None:
    """Print each distinct warning and failure of a document once, though a sweep gives it several rows."""
    records = rows.to_dict("records")
    for doc_id, warning in dict.fromkeys((row["id"], text) for row in records for text in row["warnings"]):
        print_error(f"steersum: {doc_id}: warning: {warning}")
    for doc_id, error in dict.fromkeys(
        (row["id"], row["error"]) for row in records if row["ended"] == "failed"
    ):
        batches.record_error(doc_id, error)


def _add_document_columns(rows: pd.DataFrame, docs: list[Document], remove_numerals: bool) -> pd.DataFrame:
    """Return `rows` with each document's title and metadata, in the column order of the output."""
    docs_by_id = {doc.id: doc for doc in docs}
    records = []
    for doc_id, summary in zip(rows["id"], rows["summary"], strict=True):
        doc = docs_by_id[doc_id]
        if remove_numerals and pd.notna(summary):
            summary = remove_reference_numerals(summary, doc.text)
        records.append({"title": doc.title, "summary": summary} | export.get_metadata_columns(doc))
    document_columns = pd.DataFrame(records)
    table = document_columns.join(rows.drop(columns=document_columns.columns, errors="ignore"))
    leading_columns = ["id", "title", "summary", *BRIEF_COLUMNS, *export.METADATA_COLUMNS]
    return table.filter(list(dict.fromkeys([*leading_columns, *table.columns])))


def _parse_summarize_arguments(
    parser: ArgumentParser, arguments: list[str]
) -> tuple[Namespace, dict[str, Any]]:
    """Return the parsed arguments, and those of them that are settings of the chosen method."""
    parser.usage = "%(prog)s PATH... [--method M] [--sentences N] [--out FILE] [other options]"
    add_io_arguments(parser, "paths")
    parser.add_argument(
        "--method",
        default="ranker",
        help=f"{', '.join(METHODS)}, or your own MODULE:FUNCTION (default: %(default)s)",
    )
    parser.add_argument(
        "--no-numerals", dest="numerals", action="store_false", help="remove reference numerals"
    )
    parser.add_argument(
        "--no-judge", dest="judge", action="store_false", help="HTML: do not load the entailment model"
    )
    parser.add_argument("--store", default=True, metavar="FILE", help="the cache of finished summaries")
    parser.add_argument(
        "--no-store", dest="store", action="store_const", const=None, help="disable the cache"
    )
    parser.add_argument("--workers", help="use Dask: a number of processes, gpus, or a scheduler's address")
    add_field_options(parser, "intent", Intent.model_fields)

    # Listing the settings imports every method, so it is skipped unless an argument needs it.
    needs_settings = {"-h", "--help"} & set(arguments) or parser.parse_known_intermixed_args(arguments)[1]
    methods_by_setting = add_setting_options(parser) if needs_settings else {}
    args = parse_arguments(parser, arguments)
    for name in REPEATABLE_OPTIONS:
        if len(values := getattr(args, name, [])) == 1:
            setattr(args, name, values[0])
    _, method = resolve_method(args.method)
    accepted_names = method.settings_class.model_fields.keys()
    settings = {name: value for name, value in vars(args).items() if name in methods_by_setting}
    if "numerals" in accepted_names:
        settings["numerals"] = args.numerals
    for name in settings.keys() - accepted_names:
        methods = ", ".join(methods_by_setting[name])
        raise ValueError(f"{format_option(name)} is a setting of --method {methods}, not {args.method}.")
    return args, settings
