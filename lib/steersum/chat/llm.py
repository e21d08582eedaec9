"""The method `llm`: the prompts and classifier-free guidance of Fonseca and Cohen, on a local chat model."""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import groupby

from pydantic import Field

from steersum.methods import Job, Request, Results, Summary
from steersum.prompts import (
    Intent,
    build_negative_prompt,
    build_prompt,
    count_used_characters,
    estimate_max_new_tokens,
)
from steersum.settings import ChatSettings, PromptSettings, TemplateSetting
from steersum.utils.hashing import compute_hash
lazy from steersum.chat.model import ChatModel, get_chat_model
lazy from steersum.decoding.scheduler import GenerationRequest

CONTEXT_TOKENS = 4096  # the paper's context length
OUTPUT_RESERVE_TOKENS = 512  # the part of the context that the default `max_input_tokens` leaves free
INSTRUCTION_RESERVE_TOKENS = 256  # fixed, so that every prompt truncates an article at the same offset
BOUNDARY_TOKENS = 4  # concatenated strings can tokenise differently at their boundaries


class LlmSettings(ChatSettings, PromptSettings):
    negative_prompt_template: TemplateSetting = Field(
        None, description="Jinja file or string for the negative prompt of guidance"
    )

    def validate_templates(self, intent: Intent) -> None:
        super().validate_templates(intent)
        if intent.guidance != 1:
            build_negative_prompt("Text.", intent, self.negative_prompt_template, "Title")


def summarize_with_llm(requests: Sequence[Request], settings: LlmSettings) -> Results:
    return summarize_sweep([Job(request, settings) for request in requests])


def summarize_sweep(jobs: Sequence[Job]) -> Results:
    """Run `jobs` in one scheduler. Their settings may differ in seed, temperature and prompt template."""
    for index, job in enumerate(jobs):
        if not job.request.doc.text.strip():
            yield index, Summary("", ended="short source")
    chat = get_chat_model(jobs[0].settings.get_model_spec())
    origins: dict[GenerationRequest, tuple[int, float]] = {}  # the job's index, and the percentage read

    def iter_groups() -> Iterator[list[GenerationRequest]]:
        """Yield the requests whose prompts agree up to the end of the article, which is prefilled once."""
        for text, indices in groupby(range(len(jobs)), key=lambda index: jobs[index].request.doc.text):
            if not text.strip():
                continue
            encoder = _PromptEncoder(chat)
            groups = defaultdict(list)
            for index in indices:
                (doc, intent), settings = job = jobs[index]
                article = encoder.truncate_article(job)
                prompts = _build_prompts(job, article)
                generation = _create_generation(chat, job, article, list(map(encoder.encode_chat, prompts)))
                used_characters = count_used_characters(article, intent, settings.prompt_template, doc.title)
                origins[generation] = index, 100 * used_characters / len(text)
                preambles = frozenset(prompt.partition(article)[0] for prompt in prompts)
                groups[article, preambles].append(generation)
            yield from groups.values()

    for generation in chat.create_scheduler(jobs[0].settings).run(iter_groups()):
        index, read = origins.pop(generation)
        text = chat.decode_tokens(generation.tokens).strip()
        yield (
            index,
            Summary(text, read, str(generation.finish_reason), {"new_tokens": len(generation.tokens)}),
        )


def _build_prompts(job: Job, article: str) -> list[str]:
    """Return the positive prompt, and with guidance the negative prompt."""
    (doc, intent), settings = job
    prompts = [build_prompt(article, intent, settings.prompt_template, doc.title)]
    if intent.guidance != 1:
        prompts.append(build_negative_prompt(article, intent, settings.negative_prompt_template, doc.title))
    return prompts


def _create_generation(
    chat: ChatModel, job: Job, article: str, prompts: list[list[int]]
) -> GenerationRequest:
    (_, intent), settings = job
    max_new_tokens = min(
        settings.max_new_tokens or estimate_max_new_tokens(intent),
        chat.max_model_len - max(map(len, prompts)),
    )
    # Each request has its own generator, so that its tokens do not depend on the rest of the batch.
    rng = random.Random(compute_hash(settings.seed, article, intent.get_requested_fields()))
    return GenerationRequest(
        prompts, intent.guidance, max_new_tokens, chat.eos_token_ids, rng, temperature=settings.temperature
    )


class _PromptEncoder:
    """Fits one article to the context for each of its jobs, and tokenises each distinct prompt once."""

    def __init__(self, chat: ChatModel) -> None:
        self._max_model_len = chat.max_model_len
        self._truncate_text = cache(chat.truncate_text)
        self.encode_chat = cache(chat.encode_chat)

    def truncate_article(self, job: Job) -> str:
        """Return the start of the document that fits. Only instructions beyond the reserve shorten it."""
        input_limit = self._get_input_limit(job.settings.max_input_tokens)
        reserved_tokens = len(self.encode_chat("Article: \n")) + min(
            INSTRUCTION_RESERVE_TOKENS, input_limit // 4
        )
        article_tokens = input_limit - max(reserved_tokens, self._count_tokens(job, "") + BOUNDARY_TOKENS)
        while article_tokens > 0:
            article = self._truncate_text(job.request.doc.text, article_tokens)
            prompt_tokens = self._count_tokens(job, article)
            if article and prompt_tokens <= input_limit:
                return article
            # A template can repeat the article, and escaping its special tokens lengthens it.
            article_tokens = min(article_tokens - 1, article_tokens * input_limit // prompt_tokens)
        raise ValueError(
            f"The instructions alone fill the {input_limit} input tokens. Raise max_input_tokens."
        )

    def _get_input_limit(self, max_input_tokens: int | None) -> int:
        context_tokens = min(CONTEXT_TOKENS, self._max_model_len)
        default_limit = context_tokens - min(OUTPUT_RESERVE_TOKENS, context_tokens // 4)
        return min(max_input_tokens or default_limit, self._max_model_len - 1)

    def _count_tokens(self, job: Job, article: str) -> int:
        return max(len(self.encode_chat(prompt)) for prompt in _build_prompts(job, article))
