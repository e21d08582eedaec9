"""Steps that several study notebooks share: held-out documents, system labels and the choice of metrics."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import pandas as pd

from steersum import keywords
from steersum.documents.citations import remove_citations
from steersum.documents.document import Document
from steersum.documents.loading import load
from steersum.metrics.predictions import add_missing_rows, read_predictions
from steersum.metrics.scoring import get_metric_names, score
from steersum.prompts import Intent
from steersum.reports.system_names import format_system_name, shorten_model_names

# The sweepable settings that label a table's rows. `seed` is absent: `means` averages a document's seeds.
SWEPT_SETTINGS = ("model", "prompt_template", "guidance", "temperature")
_MAX_TEMPLATE_CHARACTERS = 30

logger = logging.getLogger(__name__)


def load_disjoint_split(
    source: str, split: str, excluded_docs: Sequence[Document], limit: int | None = None, **options: Any
) -> list[Document]:
    """Load up to `limit` documents of `split` whose text is that of none of `excluded_docs`.

    A source without splits gives its remaining documents, and one that lacks `split` gives none.
    """
    try:
        docs = load(source, split, limit and limit + len(excluded_docs), **options)
    except ValueError as error:
        logger.warning("No %s documents: %s", split, error)
        return []
    excluded_texts = {doc.text for doc in excluded_docs}
    return [doc for doc in docs if doc.text not in excluded_texts][:limit]


def tabulate_references(docs: Iterable[Document]) -> pd.DataFrame:
    """Return each document's first reference as a row of the system "reference"."""
    rows = [(doc.id, "reference", doc.references[0]) for doc in docs if doc.references]
    return pd.DataFrame(rows, columns=["id", "system", "summary"])


def read_system_predictions(path: str, docs: Sequence[Document]) -> pd.DataFrame:
    """Read one system's summaries of `docs`. A document that `path` lacks gets a failed row."""
    rows = read_predictions(path, docs, drop_unknown_ids=True).filter(["id", "seed", "summary", "ended"])
    if rows.filter(["id", "seed"]).duplicated().any():
        raise ValueError(f"{path} has several rows for one id and seed. Give each system its own file.")
    return add_missing_rows(rows, docs)


def extract_keyword_lists(rows: pd.DataFrame) -> dict[str, list[str]]:
    """Map each id of `rows` to the content words of its summary, without citations."""
    summaries = rows.drop_duplicates("id").set_index("id")["summary"].fillna("")
    return {str(doc_id): keywords.from_text(remove_citations(text)) for doc_id, text in summaries.items()}


def label_systems(rows: pd.DataFrame) -> pd.DataFrame:
    """Add the column `system`: the method's name, followed by " + guidance" where guidance is on."""
    return rows.assign(system=rows["method"].where(rows["guidance"] == 1, rows["method"] + " + guidance"))


def find_swept_columns(rows: pd.DataFrame) -> list[str]:
    """Return those of `SWEPT_SETTINGS` that take several values within one system."""
    value_counts = rows.filter(SWEPT_SETTINGS).groupby(rows["system"].to_numpy()).nunique()
    return [str(column) for column in value_counts if value_counts[column].max() > 1]


def describe_system(labels: pd.Series) -> str:
    """Return one line for a legend or caption from a row's `system`, `prompt` and swept settings."""
    labels = labels.dropna()
    model = shorten_model_names([labels["model"]])[labels["model"]] if "model" in labels else None
    parts = [format_system_name(labels["system"], model, {})]
    if labels.get("prompt", "none") != "none":
        parts.insert(0, labels["prompt"])
    if "prompt_template" in labels:
        parts.append(labels["prompt_template"][:_MAX_TEMPLATE_CHARACTERS])
    parts += [f"{name} {labels[name]:g}" for name in ("guidance", "temperature") if name in labels]
    return ", ".join(parts)


def compute_exact_length(scores: pd.DataFrame) -> pd.Series:
    """Return 100 where a summary has its target number of sentences, 0 where not, and NaN with no target."""
    errors = scores["sentence_error"]
    return errors.mask(errors == 0, 100.0).mask(errors > 0, 0.0)


def score_summaries(
    rows: pd.DataFrame,
    docs: Iterable[Document],
    metrics: Sequence[Any],
    target: Intent | Mapping[str, Intent] | None = None,
) -> pd.DataFrame:
    """`score` on the default metrics, which a notebook's analysis needs, and on the user's `metrics`."""
    return score(rows.reset_index(drop=True), docs, target, [*get_metric_names(), *metrics])


def choose_columns(scores: pd.DataFrame, metrics: Sequence[Any], default: Sequence[str]) -> list[str]:
    """Return the columns of the user's `metrics`, or else those of `default` that have a value."""
    if metrics:
        return get_metric_names(metrics)
    return [column for column in default if column in scores and scores[column].notna().any()]
