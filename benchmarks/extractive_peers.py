"""summa and sumy, the libraries that Casola and Lavelli ran, with their default settings."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from importlib.util import find_spec
from types import SimpleNamespace

import numpy as np
import pandas as pd
from measurement import measure_job
lazy from summa.summarizer import summarize as summarize_with_summa
lazy from sumy.parsers.plaintext import PlaintextParser
lazy from sumy.summarizers.lex_rank import LexRankSummarizer
lazy from sumy.summarizers.lsa import LsaSummarizer

import steersum as ss
from steersum.methods import Summary
from steersum.pipeline.constraints import find_unmet_constraints
from steersum.store import open_store
from steersum.utils.cache_directory import get_cache_directory
from steersum.utils.hashing import compute_hash

Ranking = list[tuple[int, str]]  # (index in the document, sentence), best first


def rank_with_summa(text: str) -> Ranking:
    scored = summarize_with_summa(text, ratio=1, scores=True)
    indices = sorted(range(len(scored)), key=lambda index: -scored[index][1])
    return [(index, scored[index][0]) for index in indices]


def rank_with_sumy(algorithm: str, text: str) -> Ranking:
    # sumy's own tokenizer needs NLTK's data, so it gets our sentence splitter.
    tokenizer = SimpleNamespace(to_sentences=ss.split_sentences, to_words=re.compile(r"[^\W\d_]+").findall)
    summarizer = LexRankSummarizer() if algorithm == "lexrank" else LsaSummarizer()
    ranking: Ranking = []

    def capture_ranking(sentences: list) -> list:
        ranking.extend((info.order, str(info.sentence)) for info in sentences)
        return []

    summarizer(PlaintextParser.from_string(text, tokenizer).document, capture_ranking)
    return ranking


# The first word of a name is its package.
PEERS: dict[str, Callable[[str], Ranking]] = {
    "summa": rank_with_summa,
    "sumy lexrank": partial(rank_with_sumy, "lexrank"),
    "sumy lsa": partial(rank_with_sumy, "lsa"),
}


def list_installed_peers() -> list[str]:
    return [peer for peer in PEERS if find_spec(peer.split()[0])]


def get_cached_ranking(peer: str, text: str) -> Ranking:
    """The key includes our sentence boundaries, since sumy's ranking depends on them."""
    key = compute_hash(peer, version(peer.split()[0]), text, ss.split_sentences(text))
    with open_store(get_cache_directory() / "peers.sqlite") as store:
        if not store.get_many([key]):
            store.put_many({key: PEERS[peer](text)})
        return store.get_many([key])[key]


def summarize_with_peer(peer: str, docs: Sequence[ss.Document], intents: Sequence[ss.Intent]) -> pd.DataFrame:
    """Return one row for each document and intent.

    As in summa, a length in words ends before the first sentence that moves the total away from the target.
    """
    rows = []
    for doc in docs:
        ranking = get_cached_ranking(peer, doc.text)
        word_totals = np.cumsum([0] + [len(sentence.split()) for _, sentence in ranking])
        for intent in intents:
            count = intent.sentences or len(ranking) - np.abs(word_totals - intent.words)[::-1].argmin()
            summary = " ".join(sentence for _, sentence in sorted(ranking[:count]))
            unmet_constraints = find_unmet_constraints(Summary(summary), intent)
            length = intent.model_dump(include={"sentences", "words"})
            rows.append({"id": doc.id, **length, "summary": summary, "unmet_constraints": unmet_constraints})
    return pd.DataFrame(rows)


def run_peer(peer: str, docs: Sequence[ss.Document]) -> None:
    """Rank `docs` without the cache."""
    for doc in docs:
        PEERS[peer](doc.text)


def time_per_document(
    summarize_docs: Callable[[list[ss.Document]], object], docs: list[ss.Document]
) -> float:
    """Return the milliseconds of `summarize_docs` for one of `docs`, after a warm-up on another text."""
    summarize_docs([ss.Document("warm-up", "Pumps move water. A valve stops the pumps. The valve is brass.")])
    return 1000 * measure_job(partial(summarize_docs, docs)).seconds / len(docs)
