"""The generation request for one sentence, with its logit biases and its stopping criterion."""

import random
import re
from collections import defaultdict
from itertools import pairwise

import torch
from torch import Tensor

from steersum.chat.model import ChatModel
from steersum.decoding.scheduler import GenerationRequest
from steersum.documents.sentences import split_sentences
from steersum.keywords import find_missing_keywords
from steersum.metrics.readability import is_in_dictionary
from steersum.metrics.syllables import count_syllables
from steersum.models.device import copy_to_device
from steersum.steering.prompts import RewriteRequest, build_chat_turns
from steersum.steering.weights import WEIGHTS
from steersum.utils.hashing import compute_hash

BANNED_TOKEN_PENALTY = 1e4
MAX_SENTENCE_TOKENS = 64  # plus two for each keyword
GREEDY_SAMPLE_COUNT = 2  # The first rewrites of each passage are decoded greedily.
# Some tokenizers drop a leading space, so text is tokenised and decoded after this word.
_CONTEXT_WORD = "a"


class TokenFeatures:
    """The text of each token, and feature vectors [vocab_size] from which logit biases are built."""

    def __init__(self, chat: ChatModel) -> None:
        self.token_texts = _decode_vocabulary(chat)
        self.non_prose_mask = self._build_mask(r'|.*[\n#*|"“”`].*')
        self.non_prose_mask[list(chat.eos_token_ids)] = 0
        self.first_person_mask = self._build_mask(" ?(?:[Ww]e|[Oo]ur)| us")
        self.period_mask = self._build_mask(r"\.").to(chat.model.device)
        self.extra_syllables = torch.tensor(
            [
                _count_extra_syllables(text) if re.fullmatch(" [a-z]+", text) else 0.0
                for text in self.token_texts
            ]
        )

    def _build_mask(self, pattern: str) -> Tensor:
        regex = re.compile(pattern, re.DOTALL)
        return torch.tensor([1.0 if regex.fullmatch(text) else 0.0 for text in self.token_texts])


class SentenceRequest(GenerationRequest):
    """Generates the sentence of one `RewriteRequest`, and stops where a second sentence would begin."""

    def __init__(self, chat: ChatModel, features: TokenFeatures, rewrite: RewriteRequest, seed: int) -> None:
        self.chat = chat
        self.features = features
        self.rewrite = rewrite
        self.cumulative_logprob = 0.0
        self.static_bias = copy_to_device(self._build_static_bias(), chat.model.device)
        self.passage_bigrams = self._find_passage_bigrams()
        self.pending_keywords = {
            keyword: self._tokenize_mid_sentence(keyword) for keyword in rewrite.keywords
        }

        conversations = [build_chat_turns(rewrite)]
        if rewrite.guidance != 1:
            conversations.append(build_chat_turns(rewrite, negative=True))
        prompts = [chat.encode_chat(*turns, opening=rewrite.prefix) for turns in conversations]
        max_new_tokens = min(
            MAX_SENTENCE_TOKENS + 2 * len(rewrite.keywords), chat.max_model_len - len(prompts[0])
        )
        if max_new_tokens < 1:
            raise ValueError(
                f"The steering prompt has {len(prompts[0])} tokens, which fills the model's context window"
                f" of {chat.max_model_len}."
            )
        rng = random.Random(compute_hash(seed, rewrite))
        super().__init__(prompts, rewrite.guidance, max_new_tokens, chat.eos_token_ids, rng)

    @property
    def text(self) -> str:
        """The forced prefix and the text generated so far."""
        starts_with_space = self.tokens and self.features.token_texts[self.tokens[0]].startswith(" ")
        separator = " " if starts_with_space else ""
        generated_text = self.chat.decode_tokens(self.tokens).lstrip()
        return f"{self.rewrite.prefix}{separator}{generated_text}".strip()

    def process_logits(self, logits: Tensor) -> None:
        """Add the biases to `logits` [vocab_size] in place.

        Every index is an int or a tensor on the device, and no value is read, so a GPU never synchronises.
        """
        logits += self.static_bias
        if self.tokens and self.tokens[-1] in self.passage_bigrams:
            logits[self.passage_bigrams[self.tokens[-1]]] -= self.rewrite.copy_penalty
        for keyword_tokens in self.pending_keywords.values():
            logits[self._get_next_keyword_token(keyword_tokens)].add_(self.rewrite.keyword_bias)
        is_long = 0 < self.rewrite.period_bias_start <= len(self.tokens)
        if is_long and not self.pending_keywords:
            logits += WEIGHTS.period_bias * self.features.period_mask

    def draw_uniform(self) -> float:
        if self.rewrite.sample_index < GREEDY_SAMPLE_COUNT:
            return 0.0  # the most probable token
        return super().draw_uniform()

    def append_token(self, token: int, logprob: float) -> None:
        if self._starts_second_sentence(self.features.token_texts[token]):
            self.finish_reason = "complete"
            return
        super().append_token(token, logprob)
        self.cumulative_logprob += logprob
        if self.pending_keywords:
            missing_keywords = find_missing_keywords(self.text, self.pending_keywords)
            self.pending_keywords = {keyword: self.pending_keywords[keyword] for keyword in missing_keywords}

    def _starts_second_sentence(self, token_text: str) -> bool:
        if not token_text.startswith(" ") or self.text[-1:].isalnum():
            return False
        return len(split_sentences(self.text + token_text)) > 1

    def _get_next_keyword_token(self, keyword_tokens: list[int]) -> int:
        """Return the token that follows the longest prefix of `keyword_tokens` that ends the output."""
        for prefix_length in range(len(keyword_tokens) - 1, 0, -1):
            if self.tokens[-prefix_length:] == keyword_tokens[:prefix_length]:
                return keyword_tokens[prefix_length]
        return keyword_tokens[0]

    def _tokenize_mid_sentence(self, text: str) -> list[int]:
        context_length = len(self.chat.tokenize_text(_CONTEXT_WORD))
        return self.chat.tokenize_text(f"{_CONTEXT_WORD} {text}")[context_length:]

    def _build_static_bias(self) -> Tensor:
        """Return the bias [vocab_size] of every step: banned tokens, and the penalty for long words."""
        extra_syllables = self.features.extra_syllables.clone()
        # The first token of a rare word stands for the whole word.
        for word in re.findall(r"\b[a-z]{7,}", self.rewrite.passage):
            first_token = self._tokenize_mid_sentence(word)[0]
            if len(self.features.token_texts[first_token]) > 4:
                has_synonyms = is_in_dictionary(word)  # Otherwise it is a technical term.
                extra_syllables[first_token] = _count_extra_syllables(word) if has_synonyms else 0.0
        for keyword in self.rewrite.keywords:
            extra_syllables[self._tokenize_mid_sentence(keyword)[0]] = 0.0

        banned_mask = self.features.non_prose_mask
        if not self.rewrite.allow_first_person:
            banned_mask = banned_mask + self.features.first_person_mask
        return -self.rewrite.syllable_penalty * extra_syllables - BANNED_TOKEN_PENALTY * banned_mask

    def _find_passage_bigrams(self) -> dict[int, Tensor]:
        """Map each token of the passage to the tokens that follow it there and start a lower-case word."""
        successors = defaultdict(list)
        for token, next_token in pairwise(self._tokenize_mid_sentence(self.rewrite.passage)):
            if re.match(" [a-z]", self.features.token_texts[next_token]):
                successors[token].append(next_token)
        all_successors = torch.tensor([*tokens for tokens in successors.values()], dtype=torch.long)
        all_successors = copy_to_device(all_successors, self.chat.model.device)
        slices = all_successors.split([len(tokens) for tokens in successors.values()]) if successors else ()
        return dict(zip(successors, slices, strict=True))


def _decode_vocabulary(chat: ChatModel) -> list[str]:
    """Return each token's text inside a sentence. Special tokens and padding rows give ""."""
    context_tokens = chat.tokenize_text(_CONTEXT_WORD)
    context_length = len(chat.decode_tokens(context_tokens))
    token_count = min(chat.config.vocab_size, len(chat.tokenizer))
    sequences = [[*context_tokens, token] for token in range(token_count)]
    texts = chat.tokenizer.batch_decode(sequences, skip_special_tokens=True)
    return [text[context_length:] for text in texts] + [""] * (chat.config.vocab_size - token_count)


def _count_extra_syllables(word: str) -> float:
    """Return the syllables of `word` beyond the 1.5 of an average word."""
    return max(0.0, count_syllables(word) - 1.5)
