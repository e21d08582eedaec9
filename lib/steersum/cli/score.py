"""`steersum score`."""

import sys
from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from steersum.cli import parse_arguments, print_error, strip_control_characters
from steersum.cli.documents import InputBatches, add_io_arguments, emit_rows, validate_output_path
from steersum.documents.document import Document
from steersum.documents.ids import format_ids
from steersum.keywords import parse_keywords
from steersum.metrics.intervals import means
from steersum.metrics.predictions import add_missing_rows, read_predictions
from steersum.metrics.scoring import (
    METRICS,
    OPTIONAL_METRIC_NAMES,
    REFERENCE_METRIC_NAMES,
    get_metric_names,
    score,
)
from steersum.metrics.systems import find_system_columns
from steersum.prompts import Intent
from steersum.reports.tables import format_table


def run_score(parser: ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument(
        "predictions",
        help="a table with the columns id and summary, or a text file with one summary per line",
    )
    add_io_arguments(parser, "--data")
    parser.add_argument(
        "--summary-column", metavar="NAME", help="the column of predictions (default: summary)"
    )
    parser.add_argument(
        "--metrics",
        action="append",
        help=f"separated by commas (default: {', '.join(METRICS)}); also {', '.join(OPTIONAL_METRIC_NAMES)}"
        " and MODULE:FUNCTION",
    )
    parser.add_argument("--sentences", metavar="N", help="the target length of every row")
    parser.add_argument(
        "--keywords",
        action="append",
        default=[],
        help="the target keywords of every row, separated by commas",
    )
    args = parse_arguments(parser, arguments)
    validate_output_path(args.out, [args.predictions])
    metrics = ",".join(args.metrics) if args.metrics else None
    metric_names = get_metric_names(metrics)
    keywords = [*parse_keywords(value) for value in args.keywords]
    targets = Intent(sentences=args.sentences, keywords=keywords).get_requested_fields()

    batches = InputBatches(args)
    docs = [*batch for batch in batches]
    rows = read_predictions(args.predictions, docs, args.summary_column)
    system_columns = find_system_columns(rows)
    rows = rows.assign(**{name: [value] * len(rows) for name, value in targets.items()})
    scores = score(rows, docs, metrics=metrics)
    if args.out or not sys.stdout.isatty():
        emit_rows([_keep_replaced_columns(rows, scores, metric_names)], args.out, "summary")

    all_scores = add_missing_rows(scores, docs, system_columns)
    _print_means(all_scores, system_columns, metric_names, Path(args.predictions).stem)
    _print_unscored_ids(scores, docs, metric_names)
    missing_ids = all_scores["id"][len(scores) :].unique()
    if len(missing_ids):
        print_error(f"Documents without a prediction ({len(missing_ids):,}): {format_ids(missing_ids)}.")
        batches.failures += [(doc_id, "it has no prediction.") for doc_id in missing_ids]
    return batches.report_status(args.out)


def _keep_replaced_columns(rows: pd.DataFrame, scores: pd.DataFrame, metric_names: list[str]) -> pd.DataFrame:
    """Return `scores` with NAME_input for each column of `rows` that a metric replaced with other values."""
    for name in rows.columns.intersection(metric_names):
        input_values = pd.to_numeric(rows[name], errors="coerce").astype(float)
        if rows[name].count() != input_values.count() or not input_values.round(4).equals(
            scores[name].round(4)
        ):
            scores = scores.assign(**{f"{name}_input": rows[name]})
    return scores


def _print_means(
    scores: pd.DataFrame, system_columns: list[str], metric_names: list[str], default_system: str
) -> None:
    if not system_columns:
        names = scores.get("system", scores.get("method", pd.Series())).dropna()
        scores = scores.assign(system=next(iter(names), default_system))
    table = means(scores, system_columns or "system", [name for name in metric_names if scores[name].count()])
    text = f"Means [95% intervals]\n{format_table(table).T.to_string(header=False)}"
    print(strip_control_characters(text), file=sys.stdout if sys.stdout.isatty() else sys.stderr)


def _print_unscored_ids(scores: pd.DataFrame, docs: Sequence[Document], metric_names: list[str]) -> None:
    """Name the documents whose prediction is failed or empty, or that have no reference."""
    is_failed = scores.get("ended", pd.Series(None, scores.index, dtype=object)).isin(["failed"])
    is_empty = scores["summary"].isna() | scores["summary"].map(str).str.strip().isin(["", "[]"])
    ids_by_description = {
        "Failed predictions, which are in no mean": scores["id"][is_failed],
        "Empty predictions, whose ROUGE is 0": scores["id"][is_empty & ~is_failed],
    }
    if any(name in REFERENCE_METRIC_NAMES for name in metric_names):
        referenced_ids = {doc.id for doc in docs if any(map(str.isalnum, "".join(doc.references)))}
        description = "Documents without a reference, left out of the metrics that need one"
        ids_by_description[description] = scores["id"][~scores["id"].isin(referenced_ids)]
    for description, ids in ids_by_description.items():
        if len(ids):
            print_error(f"{description} ({ids.nunique():,}): {format_ids(ids)}.")
