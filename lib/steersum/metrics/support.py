"""The metric `support`: whether a passage of the source entails each sentence of a summary."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple

from tqdm import tqdm

from steersum.documents.citations import remove_citations
from steersum.documents.document import Document
from steersum.metrics.entailment import predict_entailment
from steersum.metrics.pair import Pair, split_worded_sentences
from steersum.metrics.passages import PassageIndex, Span, compute_word_overlap
from steersum.settings import ModelSettings
from steersum.store import open_store
from steersum.utils.cache_directory import get_cache_directory
from steersum.utils.hashing import compute_hash

JUDGE = "facebook/bart-large-mnli"
MAX_PASSAGES = 3
ENTAILMENT_THRESHOLD = 0.5
# A lower-ranked passage with less word overlap seldom entails the sentence. Skipping it halves the NLI calls.
_MIN_WORD_OVERLAP = 0.5


class Evidence(NamedTuple):
    """A summary sentence and its best passage, `doc.text[start:end]`, which is empty if none was retrieved.

    `entailment` is the probability from the NLI model, or None if the model was not run.
    """

    sentence: str
    start: int
    end: int
    verbatim: bool
    entailment: float | None
    absent_numbers: tuple[str, ...]
    supported: bool | None


class _Candidates(NamedTuple):
    """The passages of `text` that may entail a sentence, best first."""

    text: str
    spans: list[Span]


def evidence(summary: str, doc: Document, judge: bool = True) -> list[Evidence]:
    """Return one entry per sentence. With `judge=False`, `supported` is None where it needs the NLI model."""
    return _collect_evidence([(split_worded_sentences(summary), doc)], judge)[0]


def compute_support(pairs: Sequence[Pair]) -> list[dict[str, float]]:
    """Return each summary's percentage of supported sentences and count of numbers not in the source."""
    summaries = [(pair.sentences, pair.source.doc) for pair in pairs]
    return [_aggregate_evidence(entries) for entries in _collect_evidence(summaries, judge=True)]


def _aggregate_evidence(entries: list[Evidence]) -> dict[str, float]:
    if not entries:
        return {}
    supported_count = sum(1 for entry in entries if entry.supported)
    return {
        "support": 100 * supported_count / len(entries),
        "absent_numbers": sum(len(entry.absent_numbers) for entry in entries),
    }


def _collect_evidence(summaries: Sequence[tuple[list[str], Document]], judge: bool) -> list[list[Evidence]]:
    entries: list[Evidence] = []
    candidates: list[_Candidates] = []
    sentence_counts = []
    passage_index = PassageIndex("")
    for sentences, doc in summaries:
        if passage_index.text != doc.text:
            passage_index = PassageIndex(doc.text)
        sentence_counts.append(len(sentences))
        for sentence in sentences:
            entry, spans = _retrieve_evidence(sentence, passage_index)
            entries.append(entry)
            candidates.append(_Candidates(doc.text, spans))
    if judge:
        for rank in range(MAX_PASSAGES):
            _apply_entailment(entries, candidates, rank)
    remaining_entries = iter(entries)
    return [list(islice(remaining_entries, count)) for count in sentence_counts]


def _retrieve_evidence(sentence: str, passage_index: PassageIndex) -> tuple[Evidence, list[Span]]:
    """Return the evidence that needs no model, and the passages for the NLI model if it is inconclusive."""
    if span := passage_index.find_verbatim_span(sentence):
        return Evidence(
            sentence, *span, verbatim=True, entailment=None, absent_numbers=(), supported=True
        ), []
    spans = passage_index.find_nearest_spans(sentence, MAX_PASSAGES)
    absent_numbers = passage_index.find_absent_numbers(sentence)
    best_span = spans[0] if spans else (0, 0)
    entry = Evidence(
        sentence, *best_span, verbatim=False, entailment=None, absent_numbers=absent_numbers, supported=False
    )
    if absent_numbers or not spans:
        return entry, []
    other_spans = [
        (start, end)
        for start, end in spans[1:]
        if compute_word_overlap(sentence, passage_index.text[start:end]) >= _MIN_WORD_OVERLAP
    ]
    return entry._replace(supported=None), [best_span, *other_spans]


def _apply_entailment(entries: list[Evidence], candidates: list[_Candidates], rank: int) -> None:
    """Update in place the `entries` that are not yet supported, from their passage at position `rank`."""
    pairs = {}
    for index, (entry, (text, spans)) in enumerate(zip(entries, candidates, strict=True)):
        if rank < len(spans) and not entry.supported:
            start, end = spans[rank]
            pairs[index] = remove_citations(text[start:end]), remove_citations(entry.sentence)
    for index, probability in zip(pairs, predict_cached_entailment(list(pairs.values())), strict=True):
        is_entailed = probability >= ENTAILMENT_THRESHOLD
        if is_entailed or rank == 0:
            start, end = candidates[index].spans[rank]
            entries[index] = entries[index]._replace(
                start=start, end=end, entailment=probability, supported=is_entailed
            )


def predict_cached_entailment(pairs: Sequence[tuple[str, str]]) -> list[float]:
    """Return the probability of entailment of each (passage, sentence), cached in support.sqlite."""
    if not pairs:
        return []
    settings = ModelSettings(model=JUDGE).resolve_defaults()
    settings_hash = compute_hash(settings.get_cache_key())
    keys = {pair: compute_hash(settings_hash, pair) for pair in pairs}
    with open_store(get_cache_directory() / "support.sqlite") as store:
        # Version 0.1.0 stored the probability under the key "extra".
        values = store.get_many(keys.values())
        probabilities = {key: value.get("extra", value)["entailment"] for key, value in values.items()}
        if uncached_pairs := [pair for pair, key in keys.items() if key not in probabilities]:
            predictions = predict_entailment(uncached_pairs, settings)
            for pair, probability in tqdm(
                predictions, "support", len(uncached_pairs), delay=2, mininterval=1
            ):
                probabilities[keys[pair]] = probability
                store.put_many({keys[pair]: {"entailment": probability}})
    return [probabilities[keys[pair]] for pair in pairs]
