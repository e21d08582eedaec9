"""Evaluators' votes: reading them, vote shares and inter-annotator agreement."""

import json
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import batched, combinations
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
lazy from nltk.metrics import AnnotationTask, masi_distance
lazy from scipy.special import stdtrit

from steersum.documents.readers.tables import read_table
from steersum.metrics.inference import MIN_SAMPLE_SIZE, estimate_proportion_ci
from steersum.utils.hashing import compute_hash

QUESTIONS = ("best", "worst")
# Fonseca and Cohen's file numbers its systems, and spells some criteria in two ways.
_PUBLISHED_SYSTEM_NAMES = {"0": "human", "1": "gpt-3.5", "2": "llama-2-7b"}
_PUBLISHED_VOTES_HASH = "2ff7cd94a47cc3eb"
_CRITERION_ALIASES = {"concise": "conciseness", "informative": "informativeness"}


class Answer(NamedTuple):
    """One evaluator's answer to one of `QUESTIONS` about one document."""

    id: str
    evaluator: str
    question: str
    systems: tuple[str, ...]
    criteria: tuple[str, ...]
    reason: str


class VoteFile(NamedTuple):
    """A file saved by the rating sheet. Saves from one browser share `session_id` until it is reset."""

    saved_at: str
    session_id: tuple[str, str]
    evaluator: str
    path: Path
    answers: list[Answer]


def read_votes(
    paths: Iterable[str | os.PathLike[str]], key_directory: str | os.PathLike[str]
) -> pd.DataFrame:
    """Return one row for each Answer that names a system.

    A path is a file saved by the rating sheet, a directory of such files, or Fonseca and Cohen's table.
    """
    answers: list[Answer] = []
    vote_files = []
    for path in map(Path, paths):
        for file in sorted(path.glob("*.json")) if path.is_dir() else [path]:
            if file.suffix == ".json":
                vote_files.append(_read_vote_file(file, Path(key_directory)))
            else:
                answers += _read_vote_table(file)
    for vote_file in _select_latest_files(vote_files):
        _check_contradictions(vote_file)
        answers += vote_file.answers

    votes = pd.DataFrame([answer for answer in answers if answer.systems])
    if votes.empty:
        raise ValueError("The vote files contain no vote.")
    # "Ann Lee" and "ann  lee" are one evaluator.
    normalized_names = votes["evaluator"].str.casefold().str.split().str.join(" ")
    votes["evaluator"] = votes["evaluator"].groupby(normalized_names).transform("first")
    duplicates = votes[votes.duplicated(["id", "evaluator", "question"])]
    if not duplicates.empty:
        evaluator = duplicates["evaluator"].iloc[0]
        raise ValueError(f"{evaluator!r} rated a document in two files. Remove one, or rename its evaluator.")
    return votes


def _select_latest_files(vote_files: list[VoteFile]) -> list[VoteFile]:
    """Return the last file of each browser session, whatever name the evaluator gave in earlier ones."""
    latest_files = {vote_file.session_id: vote_file for vote_file in sorted(vote_files)}
    for vote_file in vote_files:
        latest = latest_files[vote_file.session_id]
        if vote_file.evaluator != latest.evaluator:
            print(f"Ignored {vote_file.path}: {latest.path.name} is a later save of it.", file=sys.stderr)
    return list(latest_files.values())


def _check_contradictions(vote_file: VoteFile) -> None:
    for task_number, (best, worst) in enumerate(batched(vote_file.answers, len(QUESTIONS), strict=True), 1):
        if set(best.systems) & set(worst.systems):
            raise ValueError(
                f"{vote_file.path} rates one summary as both best and worst in task {task_number}. "
                f"Ask {vote_file.evaluator!r} to correct that answer and save again."
            )


def describe_evaluators(votes: pd.DataFrame) -> str:
    """Return whose votes `votes` are, for a caption. The published votes are recognised by their content."""
    choices = sorted(zip(votes["id"], votes["question"], votes["systems"], strict=True))
    if compute_hash(choices).startswith(_PUBLISHED_VOTES_HASH):
        return "Fonseca and Cohen's two evaluators"
    evaluator_count = votes["evaluator"].nunique()
    return "1 evaluator" if evaluator_count == 1 else f"{evaluator_count} evaluators"


def _read_vote_file(path: Path, key_directory: Path) -> VoteFile:
    try:
        content = json.loads(path.read_bytes())
        sheet_id = f"{int(content['sheet'], 16):016x}"
        key_path = key_directory / f"{sheet_id}.json"
        if not key_path.is_file():
            raise FileNotFoundError(f"The key of the sheet that {path} answers, {key_path}, is missing.")
        answers = []
        for task, vote in zip(json.loads(key_path.read_bytes()), content["votes"], strict=True):
            for question in QUESTIONS:
                systems = _normalize_labels(task["systems"][index] for index in vote[question]["choices"])
                criteria = _normalize_labels(vote[question]["criteria"])
                reason = vote[question]["reason"]
                answers.append(Answer(task["id"], content["evaluator"], question, systems, criteria, reason))
        return VoteFile(content["saved"], (sheet_id, content["sitting"]), content["evaluator"], path, answers)
    except ValueError, LookupError, TypeError:
        raise ValueError(f"{path} is not a file of votes as the rating sheet saves them.") from None


def _read_vote_table(path: Path) -> Iterator[Answer]:
    """Read a table in Fonseca and Cohen's layout, with columns such as A1_best_system and A1_best_label."""
    table = read_table(path)
    matches = [re.fullmatch(r"(.+)_(best|worst)_system", str(column)) for column in table]
    evaluator_questions = [match.groups() for match in matches if match]
    if not evaluator_questions or "paper_id" not in table:
        raise ValueError(f"{path} needs the column paper_id and columns such as A1_best_system.")
    for row in table.astype(object).fillna("").astype(str).to_dict("records"):
        for evaluator, question in evaluator_questions:
            prefix = f"{evaluator}_{question}"
            system_numbers = row[f"{prefix}_system"].removesuffix(".0").split(",")
            labels = re.sub(r"\(.*?\)", "", row.get(f"{prefix}_label", "")).lower().split(",")
            systems = _normalize_labels(system_numbers, _PUBLISHED_SYSTEM_NAMES)
            criteria = _normalize_labels(labels, _CRITERION_ALIASES)
            yield Answer(
                row["paper_id"], evaluator, question, systems, criteria, row.get(f"{prefix}_reason", "")
            )


def _normalize_labels(labels: Iterable[object], aliases: Mapping[str, str] = frozendict()) -> tuple[str, ...]:
    """Return the distinct non-empty `labels`, stripped, mapped through `aliases` and sorted."""
    stripped_labels = (str(label).strip() for label in labels)
    return tuple(sorted({aliases.get(label, label) for label in stripped_labels if label}))


def compute_vote_shares(votes: pd.DataFrame, column: str) -> pd.DataFrame:
    """Return, for each question, the count and percentage of votes for each label in `column`.

    `column` is "systems" or "criteria". Each label of an answer is one vote. The 95% interval treats
    each of the `n` documents as a cluster.
    """
    single_votes = votes.explode(column, ignore_index=True).dropna(subset=column)
    tables = []
    for question, answers in single_votes.groupby("question"):
        counts = pd.crosstab(answers["id"], answers[column])  # [documents, labels]
        if column == "systems":  # Include a system that has no vote for this question.
            counts = counts.reindex(columns=sorted(set(single_votes[column])), fill_value=0)
        totals = counts.sum().to_numpy()
        table = pd.DataFrame(
            {"question": question, column: counts.columns, "n": len(counts), "votes": totals}
        )
        table["percent"] = 100 * totals / totals.sum()
        if len(counts) >= MIN_SAMPLE_SIZE:
            table["percent_low"], table["percent_high"] = _estimate_share_interval(counts.to_numpy())
        tables.append(table.sort_values("votes", ascending=False, kind="stable"))
    return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame(columns=["question", column])


def _estimate_share_interval(counts: np.ndarray) -> np.ndarray:
    """Return the 95% bounds [2, labels] of each label's percentage, from `counts` [documents, labels].

    This is Korn and Graubard's interval for clustered samples: Clopper-Pearson at the effective sample size.
    """
    document_count, vote_count = len(counts), counts.sum()
    shares = counts.sum(axis=0) / vote_count
    residuals = counts - np.outer(counts.sum(axis=1), shares)
    variances = document_count * residuals.var(axis=0, ddof=1) / vote_count**2
    sample_sizes = np.full(len(shares), float(document_count))  # where the variance is 0
    np.divide(shares * (1 - shares), variances, out=sample_sizes, where=variances > 0)
    sample_sizes *= (stdtrit(vote_count - 1, 0.975) / stdtrit(document_count - 1, 0.975)) ** 2
    sample_sizes = np.clip(sample_sizes, MIN_SAMPLE_SIZE, vote_count)
    intervals = map(estimate_proportion_ci, shares * sample_sizes, sample_sizes, strict=True)
    return 100 * np.array(list(intervals)).T


def compute_kappa(votes: pd.DataFrame, column: str) -> pd.Series:
    """Return, for each question, Cohen's kappa weighted by MASI distance, averaged over evaluator pairs.

    A pair is compared on the documents that both answered. The result is NaN if no pair has a kappa.
    """
    kappas = {}
    for question, answers in votes[votes[column].map(len) > 0].groupby("question"):
        labels = answers.pivot(index="id", columns="evaluator", values=column)
        pair_kappas = [_compute_pair_kappa(labels[list(pair)].dropna()) for pair in combinations(labels, 2)]
        kappas[question] = pd.Series(pair_kappas, dtype=float).mean()
    return pd.Series(kappas, dtype=float)


def _compute_pair_kappa(labels: pd.DataFrame) -> float:
    """Return the kappa of `labels` [documents, 2], which is undefined unless two answers differ."""
    annotations = [
        (evaluator, doc_id, frozenset(answer)) for (doc_id, evaluator), answer in labels.stack().items()
    ]
    if len({answer for _, _, answer in annotations}) < 2:
        return np.nan
    return AnnotationTask(annotations, distance=masi_distance).weighted_kappa()
