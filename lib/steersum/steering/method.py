"""The method `steered`: plan a passage for each sentence, rewrite it under logit biases, and rerank."""

from collections.abc import Generator, Iterator, Mapping, Sequence
from functools import lru_cache, partial
from itertools import groupby
from typing import Any, Self

from pydantic import Field

from steersum.documents.document import Document
from steersum.extractive.ranker import compute_weights_hash
from steersum.methods import Request, Results, Summary
from steersum.metrics.entailment import predict_entailment
from steersum.models.cache import get_cached_model
from steersum.models.hub import resolve_revision
from steersum.models.spec import ModelSpec
from steersum.prompts import Intent
from steersum.settings import ChatSettings, ModelSettings, Temperature
from steersum.steering.candidates import CandidateScorer, RewriteOutput
from steersum.steering.normalization import normalize_passage
from steersum.steering.planning import Planner
from steersum.steering.prompts import RewriteRequest
from steersum.steering.summary_builder import SteeringComponent, SummaryBuilder
lazy from steersum.chat.model import get_chat_model
lazy from steersum.steering.logits_processors import SentenceRequest, TokenFeatures

MAX_REVISIONS = 2
MAX_CACHED_REWRITES = 20_000

# Yields the requests of one round, and is resumed once all of them have finished.
type DocumentRounds = Generator[list[SentenceRequest]]


class SteeredSettings(ChatSettings):
    temperature: Temperature = 0.6
    candidates: int = Field(3, ge=1, le=64, description="rewrites of each passage in each round")
    checker: str = Field(
        "cross-encoder/nli-deberta-v3-xsmall", description="the entailment model that filters rewrites"
    )
    checker_revision: str | None = Field(None, description="a commit, tag or branch of the checker")
    without: tuple[SteeringComponent, ...] = Field((), description="components of steering to disable")

    def resolve_defaults(self) -> Self:
        revision = resolve_revision(self.checker, self.checker_revision)
        return super().resolve_defaults().model_copy(update={"checker_revision": revision})

    def get_cache_key(self) -> dict[str, Any]:
        return super().get_cache_key() | {"ranker_weights": compute_weights_hash()}


class RewriteCache:
    """What outlives a call for one chat model, so that an edited intent generates only its new rewrites."""

    def __init__(self, spec: ModelSpec) -> None:
        self.token_features = TokenFeatures(get_chat_model(spec))
        self.outputs: dict[tuple[object, ...], RewriteOutput] = {}

    def get_output(self, request: RewriteRequest, settings: ChatSettings) -> RewriteOutput | None:
        return self.outputs.get(self._make_key(request, settings))

    def add_output(self, request: RewriteRequest, settings: ChatSettings, output: RewriteOutput) -> None:
        self.outputs[self._make_key(request, settings)] = output
        if len(self.outputs) > MAX_CACHED_REWRITES:
            del self.outputs[next(iter(self.outputs))]

    @staticmethod
    def _make_key(request: RewriteRequest, settings: ChatSettings) -> tuple[object, ...]:
        return request, settings.seed, settings.temperature, settings.top_k, settings.top_p


def summarize_steered(requests: Sequence[Request], settings: SteeredSettings) -> Results:
    """Interleave the rounds of several documents in one batch, and yield each summary when it is done."""
    scheduler = get_chat_model(settings.get_model_spec()).create_scheduler(settings)
    finished: list[tuple[int, Summary]] = []
    # For each running request: its document's generator, and the unfinished requests of its round.
    running: dict[SentenceRequest, tuple[DocumentRounds, set[SentenceRequest]]] = {}

    def start_next_round(rounds: DocumentRounds) -> Iterator[list[SentenceRequest]]:
        round_requests = next(rounds, [])
        running.update(dict.fromkeys(round_requests, (rounds, set(round_requests))))
        for plain_language in (True, False):  # Each few-shot prompt is the shared prefix of one group.
            if group := [
                request for request in round_requests if request.rewrite.plain_language == plain_language
            ]:
                yield group

    def iter_first_rounds() -> Iterator[list[SentenceRequest]]:
        for doc, indices in groupby(range(len(requests)), lambda index: requests[index].doc):
            intents = {index: requests[index].intent for index in indices}
            yield from start_next_round(_summarize_document(doc, intents, settings, finished))

    for request in scheduler.run(iter_first_rounds()):
        rounds, unfinished = running.pop(request)
        unfinished.remove(request)
        if not unfinished:
            scheduler.waiting.extend(start_next_round(rounds))
        while finished:
            yield finished.pop()
    yield from finished


def _summarize_document(
    doc: Document, intents: dict[int, Intent], settings: SteeredSettings, finished: list[tuple[int, Summary]]
) -> DocumentRounds:
    """Append a summary for each of `intents` to `finished`. They share rounds, and so equal rewrites."""
    disabled = settings.without
    planner = Planner(doc, use_ranker="plan" not in disabled, simplify_words="plain words" not in disabled)
    scorer = CandidateScorer(doc.text)
    builders = {
        index: SummaryBuilder(intent, planner, scorer, settings.candidates, disabled)
        for index, intent in intents.items()
    }
    outputs: dict[RewriteRequest, RewriteOutput | None] = {}  # None marks an invalid rewrite.
    revision_count = 0 if "revision" in disabled else MAX_REVISIONS
    for round_index in range(1 + revision_count):
        rewrites = [*builder.create_requests(is_revision=round_index > 0) for builder in builders.values()]
        new_rewrites = [rewrite for rewrite in dict.fromkeys(rewrites) if rewrite not in outputs]
        generated = yield from _generate_rewrites(new_rewrites, settings)
        outputs |= dict.fromkeys(new_rewrites)
        outputs |= _check_rewrites(
            {rewrite: generated[rewrite] for rewrite in new_rewrites}, scorer, settings
        )
        for builder in builders.values():
            builder.rerank_candidates(outputs, partial(_compute_token_nll, settings.get_model_spec()))
    finished.extend((index, builder.build_summary()) for index, builder in builders.items())


def _generate_rewrites(
    rewrites: list[RewriteRequest], settings: SteeredSettings
) -> Generator[list[SentenceRequest], None, dict[RewriteRequest, RewriteOutput]]:
    """Yield the uncached `rewrites` as one round, and return all outputs. A truncated one has no text."""
    chat = get_chat_model(settings.get_model_spec())
    cache = get_cached_model(RewriteCache, settings.get_model_spec())
    outputs = {}
    requests = []
    for rewrite in rewrites:
        if cached_output := cache.get_output(rewrite, settings):
            outputs[rewrite] = cached_output
        else:
            requests.append(SentenceRequest(chat, cache.token_features, rewrite, settings.seed))
    if requests:
        yield requests
    for request in requests:
        is_complete = request.finish_reason == "complete"
        text = normalize_passage(request.text, keep_parentheticals=True) if is_complete else ""
        outputs[request.rewrite] = RewriteOutput(text, request.cumulative_logprob)
        cache.add_output(request.rewrite, settings, outputs[request.rewrite])
    return outputs


def _check_rewrites(
    outputs: Mapping[RewriteRequest, RewriteOutput], scorer: CandidateScorer, settings: SteeredSettings
) -> dict[RewriteRequest, RewriteOutput]:
    """Return the valid `outputs`, with `entailment` set by the checker."""
    valid = {
        rewrite: output
        for rewrite, output in outputs.items()
        if scorer.is_valid_candidate(output.text, rewrite)
    }
    if "checker" in settings.without:
        return valid
    checker = ModelSettings(
        model=settings.checker,
        revision=settings.checker_revision,
        dtype=settings.dtype,
        device=settings.device,
    )
    pairs = dict.fromkeys((rewrite.passage, output.text) for rewrite, output in valid.items())
    probabilities = dict(predict_entailment(list(pairs), checker))
    return {
        rewrite: output._replace(entailment=probabilities[rewrite.passage, output.text])
        for rewrite, output in valid.items()
    }


@lru_cache(maxsize=MAX_CACHED_REWRITES)
def _compute_token_nll(spec: ModelSpec, text: str) -> list[float]:
    return get_chat_model(spec).compute_token_nll(text)
