"""The extractive methods. Each only scores sentences, and all share one selection."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import Field

from steersum.documents.document import Document
from steersum.documents.editing import edit_sentence
from steersum.documents.numerals import remove_reference_numerals
from steersum.documents.patents import is_patent
from steersum.documents.prose import Sentence, extract_prose_sentences
from steersum.documents.sentences import join_sentences
from steersum.extractive import scorers
from steersum.extractive.briefs import select_brief
from steersum.extractive.oracle import score_oracle
from steersum.extractive.ranker import MatchModel, compute_weights_hash, load_weights, score_ranker
from steersum.extractive.selection import Ranking, is_short_source, select_sentences
from steersum.extractive.standalone import rank_standalone
from steersum.extractive.terms import TokenizedSentences
from steersum.methods import MethodFunction, Request, Results, Summary
from steersum.prompts import Intent
from steersum.settings import Settings
from steersum.utils.validation import format_unknown_name_error

_NO_REFERENCE_ERROR = "method='oracle' requires a reference summary, and the document has none."
_NO_PATENT_ERROR = "kind='brief' requires a patent, and the text has none of the phrases of patent drafting."
_UNSUPERVISED_SCORERS = {
    "textrank": scorers.score_textrank,
    "lexrank": scorers.score_lexrank,
    "lsa": scorers.score_lsa,
    "pacsum": scorers.score_pacsum,
}


class ExtractSettings(Settings):
    numerals: bool = Field(True, description="keep a patent's reference numerals")


class RankerSettings(ExtractSettings):
    weights: Path | None = Field(None, description="the ranker's weights file, as 06_extractive writes it")
    verbatim: bool = Field(False, description="the ranker's best sentences, unedited and in document order")

    def get_cache_key(self) -> dict[str, Any]:
        return super().get_cache_key() | {"weights": compute_weights_hash(self.weights)}


def rank_sentences(doc: Document, method: str = "ranker", weights: Path | None = None) -> Ranking:
    """Return the distinct prose sentences of `doc`, verbatim, with the score that `method` gives each."""
    distinct_sentences: dict[str, Sentence] = {}
    for sentence in extract_prose_sentences(doc.text):
        distinct_sentences.setdefault(sentence.text.lower(), sentence)
    sentences = list(distinct_sentences.values())
    tokens = TokenizedSentences([sentence.text for sentence in sentences])
    if method == "lead" or not tokens.stems:
        scores = 1 / np.arange(1, len(sentences) + 1)
    elif method in _UNSUPERVISED_SCORERS:
        scores = scorers.score_strided(_UNSUPERVISED_SCORERS[method], tokens.counts)
    elif method == "ranker":
        scores = score_ranker(MatchModel(doc, sentences, tokens, load_weights(weights)), sentences)
    elif method == "oracle":
        if not doc.references:
            raise ValueError(_NO_REFERENCE_ERROR)
        scores = score_oracle(tokens, doc.references[0])
    else:
        method_names = ["ranker", "lead", *_UNSUPERVISED_SCORERS, "oracle"]
        raise ValueError(format_unknown_name_error("extractive method", method, method_names))
    return Ranking(sentences, scores.round(9), tokens)  # Rounding makes ties break alike on every machine.


def extract_verbatim_text(doc: Document, method: str, intent: Intent) -> str:
    """Return the unedited sentences that `method` selects from `doc`, as the input of another method."""
    return _build_summary(doc, rank_sentences(doc, method), intent, ExtractSettings(), method != "lead").text


def summarize_ranker(requests: Sequence[Request], settings: RankerSettings) -> Results:
    weights = load_weights(settings.weights)
    for doc, intents in _group_requests(requests):
        lead_ranking = rank_sentences(doc, "lead")
        sentences, tokens = lead_ranking.sentences, lead_ranking.tokens
        model = MatchModel(doc, sentences, tokens, weights) if tokens.stems else None
        rankings: dict[bool, Ranking] = {}  # by whether the length is in words
        for index, intent in intents.items():
            if intent.kind == "brief":
                yield index, _build_brief(doc, sentences, model, settings)
                continue
            is_word_budget = bool(intent.words)
            if is_word_budget not in rankings:
                rankings[is_word_budget] = _rescore_ranking(
                    doc, lead_ranking, model, settings, is_word_budget
                )
            yield index, _build_summary(doc, rankings[is_word_budget], intent, settings, allow_skips=True)


def _rescore_ranking(
    doc: Document, ranking: Ranking, model: MatchModel | None, settings: RankerSettings, is_word_budget: bool
) -> Ranking:
    if model is None:
        return ranking
    if settings.verbatim:
        return replace(ranking, scores=score_ranker(model, ranking.sentences).round(9))
    return rank_standalone(doc, ranking, model, is_word_budget)


def _group_requests(requests: Sequence[Request]) -> Iterator[tuple[Document, dict[int, Intent]]]:
    """Yield each document with the intents of its consecutive requests, by request index."""
    for doc, indices in groupby(range(len(requests)), lambda index: requests[index].doc):
        yield doc, {index: requests[index].intent for index in indices}


def _build_summary(
    doc: Document, ranking: Ranking, intent: Intent, settings: ExtractSettings, allow_skips: bool
) -> Summary:
    @cache
    def render_sentence(index: int) -> str:
        text = ranking.edited.get_text(index) if ranking.edited else ranking.sentences[index].text
        return text if settings.numerals else remove_reference_numerals(text, doc.text)

    selected = select_sentences(ranking, intent, render_sentence, allow_skips)
    text = join_sentences([render_sentence(index) for index in selected])
    ended = "short source" if is_short_source(ranking, intent, selected, text) else "complete"
    spans = [[ranking.sentences[index].start, ranking.sentences[index].end] for index in selected]
    return Summary(text, ended=ended, extra={"spans": spans})


def _build_brief(
    doc: Document, sentences: list[Sentence], model: MatchModel | None, settings: RankerSettings
) -> Summary:
    if model is None or not is_patent(doc.text):
        return Summary.from_error(_NO_PATENT_ERROR)

    def render_passage(passage: list[Sentence]) -> str:
        texts = [sentence.text if settings.verbatim else edit_sentence(sentence.text) for sentence in passage]
        return join_sentences(
            texts if settings.numerals else [remove_reference_numerals(text, doc.text) for text in texts]
        )

    brief = select_brief(doc, sentences, model)
    selected = [*passage for passage in brief.values()]
    columns = {column: render_passage(passage) for column, passage in brief.items()}
    spans = [[sentence.start, sentence.end] for sentence in selected]
    ended = "complete" if selected else "short source"
    return Summary(render_passage(selected), ended=ended, extra=columns | {"spans": spans})


def _create_baseline(method: str) -> MethodFunction:
    def summarize_baseline(requests: Sequence[Request], settings: ExtractSettings) -> Results:
        for doc, intents in _group_requests(requests):
            if method == "oracle" and not doc.references:
                yield from ((index, Summary.from_error(_NO_REFERENCE_ERROR)) for index in intents)
                continue
            ranking = rank_sentences(doc, method)
            for index, intent in intents.items():
                yield index, _build_summary(doc, ranking, intent, settings, allow_skips=method != "lead")

    return summarize_baseline


summarize_lead: MethodFunction = _create_baseline("lead")
summarize_textrank: MethodFunction = _create_baseline("textrank")
summarize_lexrank: MethodFunction = _create_baseline("lexrank")
summarize_lsa: MethodFunction = _create_baseline("lsa")
summarize_pacsum: MethodFunction = _create_baseline("pacsum")
summarize_oracle: MethodFunction = _create_baseline("oracle")
