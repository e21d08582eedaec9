"""`score`, and the registries of built-in metrics."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import pandas as pd

from steersum.documents.document import Document
from steersum.documents.ids import match_ids, parse_decimal
from steersum.keywords import parse_keywords
from steersum.metrics import control, overlap, readability
from steersum.metrics.pair import ROUGE_VARIANTS, Pair, Source, is_latin
from steersum.metrics.segments import split_segments
from steersum.utils.validation import format_unknown_name_error
lazy from steersum.metrics.bertscore import DEFAULT_MODEL, compute_bertscore, parse_encoder
lazy from steersum.metrics.support import compute_support
lazy from steersum.prompts import Intent
lazy from steersum.utils.imports import get_function_name, resolve_function

type PairMetric = Callable[[Pair], float | None]
type BatchMetric = Callable[[Sequence[Pair]], list[dict[str, float]]]
type CustomMetric = Callable[[str, Document], float | None]
type Metrics = str | CustomMetric | Iterable[str | CustomMetric] | None

MAX_SUMMARY_CHARACTERS = 1_000_000

# The default metrics. A metric returns None where it does not apply.
METRICS: dict[str, PairMetric] = {
    **{variant: partial(overlap.get_rouge_score, variant) for variant in ROUGE_VARIANTS},
    "n_sentences": control.count_complete_sentences,
    "n_words": control.count_summary_words,
    "sentence_error": control.compute_sentence_error,
    "first_person": control.compute_first_person,
    "keyword_recall": control.compute_keyword_recall,
    "novel_bigrams": overlap.compute_novel_bigrams,
    "repeated_4grams": overlap.compute_repeated_4grams,
    "coverage": overlap.compute_coverage,
    "density": overlap.compute_density,
    "fkgl": partial(readability.score_readability, readability.compute_fkgl),
}
_OPTIONAL_METRICS: dict[str, PairMetric] = {
    "bleu": overlap.compute_bleu,
    "chrf": overlap.compute_chrf,
    "dcrs": partial(readability.score_readability, readability.compute_dale_chall),
    "cli": partial(readability.score_readability, readability.compute_coleman_liau),
}
OPTIONAL_METRIC_NAMES = (*_OPTIONAL_METRICS, "bertscore", "support")
REFERENCE_METRIC_NAMES = (*ROUGE_VARIANTS, "bleu", "chrf", "bertscore")
_MISSING_VALUES = ("", "na", "n/a", "nan", "null", "none", "<na>")
# Columns of `summarize` and `means`, which a custom metric of the same name would overwrite.
_RESERVED_COLUMNS = (
    *("id", "summary", "method", "system", "model", "seed", "temperature", "read", "ended", "sentences"),
    *("words", "keywords", "person", "grade", "kind", "guidance", "n", "cut", "failed", "unmet"),
    *("error", "warnings", "unmet_constraints", "title", "prompt_template", "spans"),
)


@dataclass(frozen=True)
class _Metric:
    """A resolved metric. One that runs a model has a `score_batch`, which receives all pairs at once."""

    name: str
    score_pair: PairMetric | None = None
    score_batch: BatchMetric | None = None


def score(
    rows: pd.DataFrame,
    docs: str | Document | Iterable[Document],
    target: Intent | Mapping[str, Intent] | None = None,
    metrics: Metrics = None,
) -> pd.DataFrame:
    """Return `rows`, which must have the columns id and summary, with one more column per metric.

    Targets come from the columns sentences and keywords, or from `target`: an Intent or a
    {document id: Intent} mapping. Each of `metrics` is a built-in name, a function (summary, doc) -> float,
    or "module:function"; the default is `METRICS`. A row with ended="failed" gets no scores, and any other
    missing summary is scored as empty.
    """
    resolved_metrics = _resolve_metrics(metrics)
    for column in ("id", "summary"):
        if column not in rows.columns:
            column_names = ", ".join(map(str, rows.columns))
            raise ValueError(f"The summaries have no column {column!r}, only: {column_names}.")
    row_docs = match_ids(rows["id"].tolist(), docs)
    records = rows.filter(["summary", "ended", "sentences", "keywords"]).to_dict("records")
    indices_by_id = defaultdict(list)
    for index, record in enumerate(records):
        if str(record.get("ended")) != "failed":
            indices_by_id[row_docs[index].id].append(index)

    pair_metrics = {metric.name: metric.score_pair for metric in resolved_metrics if metric.score_pair}
    batch_metrics = [metric.score_batch for metric in resolved_metrics if metric.score_batch]
    row_scores: list[dict[str, Any]] = [{} for _ in records]
    batch = {}
    for indices in indices_by_id.values():  # Only one tokenised document is in memory at a time.
        doc = row_docs[indices[0]]
        sources = {latin: Source(doc, latin) for latin in (True, False)}
        for index in indices:
            pair = _make_pair(records[index], sources, target)
            row_scores[index] = {name: score_pair(pair) for name, score_pair in pair_metrics.items()}
            if batch_metrics:
                batch[index] = replace(pair, source=replace(pair.source))  # copies without cached tokens
    for score_batch in batch_metrics:
        for index, scores in zip(batch, score_batch(list(batch.values())), strict=True):
            row_scores[index] |= scores

    columns = [metric.name for metric in resolved_metrics]
    if any(metric.name == "support" and metric.score_batch for metric in resolved_metrics):
        columns.append("absent_numbers")
    score_table = pd.DataFrame(row_scores, columns=columns, dtype=float)
    return rows.assign(**{column: score_table[column].to_numpy() for column in columns})


def get_metric_names(metrics: Metrics = None) -> list[str]:
    """Return the column name of each of `metrics`, once each. An unknown metric raises a ValueError."""
    return [metric.name for metric in _resolve_metrics(metrics)]


def list_metrics(metrics: Metrics) -> list[str | CustomMetric]:
    """Return the distinct entries of `metrics`, which may be one entry or a string with commas."""
    if metrics is None:
        return list(METRICS)
    if isinstance(metrics, str):
        metrics = [entry for entry in metrics.split(",") if entry.strip()]
    entries = [metrics] if callable(metrics) else metrics
    return list(dict.fromkeys(entry.strip() if isinstance(entry, str) else entry for entry in entries))


def get_column_name(metric: str | CustomMetric) -> str:
    """Return the name of the column in which `score` stores `metric`, without importing its module."""
    if not isinstance(metric, str):
        return get_function_name(metric)
    if metric.startswith("bertscore="):
        return "bertscore"
    return metric.rpartition(":")[2]


def _resolve_metrics(metrics: Metrics) -> list[_Metric]:
    resolved_metrics: dict[str, _Metric] = {}
    for entry in list_metrics(metrics):
        metric = _resolve_metric(entry)
        if metric.name in resolved_metrics or metric.name in _RESERVED_COLUMNS:
            raise ValueError(
                f"The metric {entry!r} would overwrite the column {metric.name!r}. Give each function a"
                " unique name."
            )
        resolved_metrics[metric.name] = metric
    return list(resolved_metrics.values())


def _resolve_metric(entry: str | CustomMetric) -> _Metric:
    if not (isinstance(entry, str) or callable(entry)):
        raise ValueError(f"A metric is a name, a function or 'module:function', not {entry!r}.")
    name = get_column_name(entry)
    if callable(entry):
        return _Metric(name, partial(_call_custom_metric, entry, name))
    pair_metrics = _OPTIONAL_METRICS | METRICS
    if entry in pair_metrics:
        return _Metric(entry, pair_metrics[entry])
    if entry == "support":
        return _Metric(name, score_batch=compute_support)
    if entry.partition("=")[0] == "bertscore":
        model, layer = parse_encoder(entry.partition("=")[2] or DEFAULT_MODEL)
        return _Metric(name, score_batch=partial(compute_bertscore, model=model, layer=layer))
    if ":" in entry:
        return _Metric(name, partial(_call_custom_metric, resolve_function(entry), name))
    raise ValueError(format_unknown_name_error("metric", entry, [*METRICS, *OPTIONAL_METRIC_NAMES]))


def _call_custom_metric(function: CustomMetric, name: str, pair: Pair) -> float | None:
    try:
        value = function(pair.summary, pair.source.doc)
        return None if value is None else float(value)
    except Exception as error:
        raise ValueError(
            f"The metric {name}(summary, doc) did not return a number or None for the document"
            f" {pair.source.doc.id!r}. {type(error).__name__}: {error}"
        ) from error


def _make_pair(
    row: Mapping[Any, Any], sources: Mapping[bool, Source], target: Intent | Mapping[str, Intent] | None
) -> Pair:
    """Build the Pair of `row`. `sources` has the row's document for each result of `is_latin`."""
    doc = sources[True].doc
    if len(str(row["summary"])) > MAX_SUMMARY_CHARACTERS:
        raise ValueError(f"The summary of {doc.id!r} is longer than {MAX_SUMMARY_CHARACTERS:,} characters.")
    segments = split_segments(row["summary"], doc.text)
    summary = " ".join(segments)
    sentences: Any = row.get("sentences")
    keywords: Any = row.get("keywords")
    if target is not None:
        intent = target.get(doc.id) if isinstance(target, Mapping) else target
        if not isinstance(intent, Intent):
            raise ValueError(f"`target` gives no Intent for the document {doc.id!r}.")
        sentences, keywords = intent.sentences, intent.keywords
    if not isinstance(keywords, tuple):  # The keywords of an Intent are already parsed.
        keywords = [] if keywords is pd.NA else parse_keywords(keywords)
    sentence_count = parse_decimal(sentences)
    if (
        sentence_count is None
        and isinstance(sentences, str)
        and sentences.strip().lower() not in _MISSING_VALUES
    ):
        raise ValueError(f"The column 'sentences' is the target length, but contains {sentences[:40]!r}.")
    return Pair(
        summary,
        sources[is_latin(summary)],
        cut=str(row.get("ended")) == "cut",
        target_sentences=None if sentence_count is None else int(sentence_count),
        keywords=keywords,
        segments=segments,
    )
