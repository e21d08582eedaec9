"""A loaded chat model: its chat template, its stop tokens, and a scheduler sized for its device."""

import os
import re
from typing import Any

import torch
from torch.nn.functional import cross_entropy
from transformers import AutoModelForCausalLM

from steersum.decoding.runner_selection import create_model_runner
from steersum.decoding.sampling import SamplingParams
from steersum.decoding.scheduler import Scheduler
from steersum.models.cache import get_cached_model
from steersum.models.loading import load_pretrained
from steersum.models.spec import CHAT_TEMPLATE_DATE, ModelSpec
from steersum.settings import ChatSettings

DEFAULT_MAX_MODEL_LEN = 4096
MAX_NLL_TOKENS = 256
MAX_CHARACTERS_PER_TOKEN = 16  # bounds the part of a long text that is tokenised
DATE_CALL_PATTERN = re.compile(r"""strftime_now\(\s*(["'])(?P<format>.*?)\1\s*\)""")


def fix_template_date(chat_template: str) -> str:
    """Replace each call of `strftime_now` by CHAT_TEMPLATE_DATE. transformers accepts no override."""
    return DATE_CALL_PATTERN.sub(
        lambda call: repr(CHAT_TEMPLATE_DATE.strftime(call["format"])), chat_template
    )


class ChatModel:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model = model
        self.tokenizer = tokenizer
        # The paged runner has not yet run on a GPU, so it is opt-in.
        self.runner = create_model_runner(
            model, allow_paged=os.environ.get("STEERSUM_PAGED_ATTENTION") == "1"
        )
        self.config = model.config.get_text_config()
        self.max_model_len: int = (
            getattr(self.config, "max_position_embeddings", None) or DEFAULT_MAX_MODEL_LEN
        )
        self.eos_token_ids = self._find_eos_token_ids()
        special_tokens = [
            token.content
            for token_id, token in tokenizer.added_tokens_decoder.items()
            if token.special or token_id in self.eos_token_ids
        ]
        self._special_token_pattern = re.compile("|".join(map(re.escape, special_tokens)) or "(?!)")

    def encode_chat(self, *turns: str, opening: str = "") -> list[int]:
        """Tokenise alternating user and assistant `turns`, followed by the `opening` of the next answer."""
        *escaped_turns, opening = map(self._escape_special_tokens, (*turns, opening))
        if not self.tokenizer.chat_template:
            return self.tokenizer("\n".join([*escaped_turns, opening]), verbose=False).input_ids
        prompt = self._render_chat(escaped_turns, add_generation_prompt=True)
        return self.tokenize_text(prompt + opening)  # The template has already added any BOS token.

    def tokenize_text(self, text: str) -> list[int]:
        return self.tokenizer(text, add_special_tokens=False, verbose=False).input_ids

    def decode_tokens(self, token_ids: list[int]) -> str:
        return self.tokenizer.decode(token_ids, skip_special_tokens=True, clean_up_tokenization_spaces=False)

    def truncate_text(self, text: str, token_count: int) -> str:
        """Return the part of `text` that its first `token_count` tokens cover."""
        head = text[: MAX_CHARACTERS_PER_TOKEN * token_count]
        encoding = self.tokenizer(head, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
        if len(encoding.input_ids) <= token_count:
            return head
        return head[: encoding.offset_mapping[token_count][0]].rstrip()

    @torch.inference_mode()
    def compute_token_nll(self, text: str) -> list[float]:
        """Return the negative log-likelihood of each of the first tokens of `text`, after a newline."""
        token_ids = self.tokenize_text(f"\n{text}")[: min(MAX_NLL_TOKENS, self.max_model_len)]
        logits = self.runner.compute_logits(token_ids[:-1]).float()
        targets = torch.tensor(token_ids[1:], device=logits.device)
        return cross_entropy(logits, targets, reduction="none").tolist()

    def create_scheduler(self, settings: ChatSettings) -> Scheduler[Any]:
        sampling = SamplingParams(settings.temperature, settings.top_k, settings.top_p)
        return Scheduler(self.runner, sampling, self.runner.get_scheduler_config())

    def clear_prefix_cache(self) -> None:
        """Forget the last articles, so that the next request prefills its whole prompt."""
        self.runner.clear_prefix_cache()

    def _escape_special_tokens(self, text: str) -> str:
        """Insert a space into each special token, so that a document that spells one cannot end its turn."""
        return self._special_token_pattern.sub(lambda match: f"{match[0][0]} {match[0][1:]}", text)

    def _render_chat(self, turns: list[str], *, add_generation_prompt: bool) -> str:
        roles = ("user", "assistant")
        messages = [{"role": roles[index % 2], "content": text} for index, text in enumerate(turns)]
        return self.tokenizer.apply_chat_template(
            messages,
            chat_template=fix_template_date(self.tokenizer.get_chat_template()),
            tokenize=False,
            add_generation_prompt=add_generation_prompt,
            enable_thinking=False,
        )

    def _find_eos_token_ids(self) -> frozenset[int]:
        """Return the configured EOS tokens, and the token with which the chat template ends an answer."""
        configured = self.model.generation_config.eos_token_id
        token_ids = {
            self.tokenizer.eos_token_id,
            *(configured if isinstance(configured, list) else [configured]),
        }
        if self.tokenizer.chat_template:
            answer = "The final answer."
            chat = self._render_chat(["A question.", answer], add_generation_prompt=False)
            if answer in chat:
                first_token_ids = self.tokenize_text(chat.rpartition(answer)[2].lstrip())[:1]
                token_ids.update(self.tokenizer.added_tokens_decoder.keys() & first_token_ids)
        return frozenset(token_ids - {None})


def _load_chat_model(spec: ModelSpec) -> ChatModel:
    return ChatModel(*load_pretrained(AutoModelForCausalLM, spec))


def get_chat_model(spec: ModelSpec) -> ChatModel:
    return get_cached_model(_load_chat_model, spec)
