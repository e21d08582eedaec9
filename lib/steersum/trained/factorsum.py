"""FactorSum (Fonseca, Ziser and Cohen, 2022): summarise random views, then select among their sentences."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Self

from pydantic import Field
lazy from nltk import edit_distance

from steersum.documents.document import Document
from steersum.documents.sentences import split_sentences
from steersum.documents.words import count_words, tokenize_stems
from steersum.extractive.methods import extract_verbatim_text
from steersum.methods import Request, Results, Summary
from steersum.prompts import Intent
from steersum.trained.alignment import compute_rouge_matrix, find_closest_sentences
from steersum.trained.settings import Seq2SeqSettings
from steersum.trained.training_config import TrainingConfig, TrainingExample
lazy from steersum.trained.generation import Seq2SeqGenerator

VIEW_RATIO = 1 / 5  # of the document's sentences
MIN_EDIT_DISTANCE = 0.4  # in words, over the longer sentence's length. Closer sentences are redundant.
DEFAULT_BUDGET = Intent(sentences=6)


class FactorSumSettings(Seq2SeqSettings):
    views: int = Field(20, ge=1, le=1000, description="number of random views of each document")
    guide: str | None = Field(None, description="the checkpoint that writes the guidance; TextRank if none")
    guide_revision: str | None = Field(None, description="the guide's commit, tag or branch")
    guide_input_tokens: int | None = Field(None, ge=16, description="max_input_tokens of the guide")
    guide_new_tokens: int | None = Field(None, ge=1, description="max_new_tokens of the guide")

    def resolve_defaults(self) -> Self:
        resolved = super().resolve_defaults()
        if not self.guide:
            return resolved
        return resolved.model_copy(update={"guide_revision": self.get_guide_settings().revision})

    def get_guide_settings(self) -> Seq2SeqSettings:
        return self.create_auxiliary_settings(
            str(self.guide),
            self.guide_revision,
            max_input_tokens=self.guide_input_tokens,
            max_new_tokens=self.guide_new_tokens,
        )


def summarize_factorsum(requests: Sequence[Request], settings: FactorSumSettings) -> Results:
    """Summarise the views of each document once, for all of its budgets."""
    request_indices: dict[Document, list[int]] = defaultdict(list)
    for index, request in enumerate(requests):
        request_indices[request.doc].append(index)
    docs = list(request_indices)
    guide = Seq2SeqGenerator(settings.get_guide_settings()) if settings.guide else None
    view_texts = (_build_view_texts(doc, settings) for doc in docs)
    for doc_index, view_summaries in Seq2SeqGenerator(settings).summarize_groups(view_texts):
        doc = docs[doc_index]
        complete_sentences = [*_split_complete_sentences(summary) for summary in view_summaries]
        candidates = complete_sentences or [summary.text for summary in view_summaries]
        read = _compute_read_percentage(doc, view_summaries, settings)
        generated_guidance = ""
        if guide:
            _, guide_summary = next(guide.summarize_texts([doc.text]))
            generated_guidance = guide_summary.text
        for index in request_indices[doc]:
            intent = requests[index].intent
            budget = intent if intent.words or intent.sentences else DEFAULT_BUDGET
            guidance = generated_guidance or extract_verbatim_text(doc, "textrank", budget)
            sentences, is_exhausted = select_sentences(candidates, guidance, budget)
            if any(candidates) and not complete_sentences:
                ended = "cut"
            elif is_exhausted:
                ended = "short source"
            else:
                ended = "complete"
            yield index, Summary(" ".join(sentences), read, ended)


def make_factorsum_examples(docs: Iterable[Document], config: TrainingConfig) -> Iterator[TrainingExample]:
    """Pair each view with the reference sentences whose oracle sentence it contains."""
    for doc in docs:
        sentences = split_sentences(doc.text)
        reference_sentences = split_sentences(doc.references[0])
        oracle_indices = find_closest_sentences(reference_sentences, sentences)
        alignment = list(zip(reference_sentences, oracle_indices, strict=True))
        for view in sample_views(len(sentences), config.views, config.seed):
            source = " ".join(sentences[index] for index in view)
            target = " ".join(sentence for sentence, oracle_index in alignment if oracle_index in view)
            yield TrainingExample(source, target)


def sample_views(sentence_count: int, view_count: int, seed: int) -> list[list[int]]:
    """Return `view_count` sorted random samples of sentence indices."""
    rng = random.Random(f"{seed} {sentence_count}")
    view_size = math.ceil(sentence_count * VIEW_RATIO)
    return [sorted(rng.sample(range(sentence_count), view_size)) for _ in range(view_count)]


def select_sentences(candidates: list[str], guidance: str, budget: Intent) -> tuple[list[str], bool]:
    """Greedily maximise ROUGE-1 against `guidance` minus the squared relative error of the length.

    Return the best prefix of the greedy sequence in the order of `guidance`, and whether the candidates were
    exhausted before `budget` was reached.
    """
    remaining = [text for text in dict.fromkeys(candidates) if tokenize_stems(text)]
    selected: list[str] = []
    prefix_objectives: list[float] = []
    while remaining:
        deficit = _compute_length_deficit(selected, budget)
        if deficit <= 0 and 1 - deficit**2 <= max(prefix_objectives):
            break  # Past the budget the penalty only grows, and ROUGE is at most 1.
        extended_summaries = [" ".join([*selected, text]) for text in remaining]
        (rouge_scores,) = compute_rouge_matrix([guidance], extended_summaries, ["rouge1"])
        objectives = {
            text: rouge - _compute_length_deficit([*selected, text], budget) ** 2
            for text, rouge in zip(remaining, rouge_scores, strict=True)
        }
        for text in sorted(objectives, key=objectives.__getitem__, reverse=True):
            remaining.remove(text)
            if not any(_is_redundant(text, other_text) for other_text in selected):
                selected.append(text)
                prefix_objectives.append(objectives[text])
                break
    if not selected:
        return [], True
    best_prefix = selected[: prefix_objectives.index(max(prefix_objectives)) + 1]
    guidance_indices = find_closest_sentences(best_prefix, split_sentences(guidance))
    positions = dict(zip(best_prefix, guidance_indices, strict=True))
    return sorted(best_prefix, key=positions.__getitem__), _compute_length_deficit(selected, budget) > 0


def _compute_length_deficit(sentences: list[str], budget: Intent) -> float:
    """Return the fraction of `budget` that `sentences` leave unused. It is negative past the budget."""
    if budget.words:
        return (budget.words - sum(map(count_words, sentences))) / budget.words
    sentence_budget = budget.sentences or 1
    return (sentence_budget - len(sentences)) / sentence_budget


def _is_redundant(text: str, other_text: str) -> bool:
    stems, other_stems = tokenize_stems(text), tokenize_stems(other_text)
    return edit_distance(stems, other_stems) < MIN_EDIT_DISTANCE * max(len(stems), len(other_stems))


def _split_complete_sentences(summary: Summary) -> list[str]:
    sentences = split_sentences(summary.text)
    return sentences[:-1] if summary.ended == "cut" else sentences


def _build_view_texts(doc: Document, settings: FactorSumSettings) -> list[str]:
    sentences = split_sentences(doc.text)
    views = sample_views(len(sentences), settings.views, settings.seed)
    return [" ".join(sentences[index] for index in view) for view in views]


def _compute_read_percentage(
    doc: Document, view_summaries: list[Summary], settings: FactorSumSettings
) -> float:
    """Return the percentage of the document's sentences that some view contains before its truncation."""
    sentence_count = len(split_sentences(doc.text))
    views = sample_views(sentence_count, settings.views, settings.seed)
    read_indices = set()
    for view, summary in zip(views, view_summaries, strict=True):
        read_indices.update(view[: round(len(view) * summary.read / 100)])
    return 100 * len(read_indices) / (sentence_count or 1)
