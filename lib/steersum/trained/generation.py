"""Beam search with any encoder-decoder of transformers, in batches sorted by length."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence
from transformers.modeling_outputs import BaseModelOutput

from steersum.methods import Results, Summary
from steersum.trained.beams import get_seq2seq_model, share_cross_attention
from steersum.trained.generation_config import build_generation_config, get_max_positions, uses_input_tokens
from steersum.trained.settings import Seq2SeqSettings

BATCHES_PER_BUFFER = 4  # A larger buffer needs less padding, and loses more work if the process is killed.
MAX_TOKEN_CHARACTERS = 64  # It bounds how much of a long text is tokenised before truncation.
DEFAULT_MAX_INPUT_TOKENS = 1024


class EncodedInput(NamedTuple):
    token_ids: list[int]
    read: float  # the percentage of the text that the tokens cover


class Seq2SeqGenerator:
    """Summarises texts with the model of `settings`."""

    def __init__(self, settings: Seq2SeqSettings) -> None:
        self.model, self.tokenizer = get_seq2seq_model(settings.get_model_spec())
        max_positions = get_max_positions(self.model.config, "encoder")
        self.max_input_tokens = settings.max_input_tokens or max_positions or DEFAULT_MAX_INPUT_TOKENS
        if max_positions:
            self.max_input_tokens = min(self.max_input_tokens, max_positions)
        self.generation_config = build_generation_config(self.model, settings)
        self.batch_size = 1 if uses_input_tokens(self.generation_config) else settings.batch_size

    def summarize_texts(self, texts: Iterable[str]) -> Results:
        """Yield the index and the summary of each text, in order of completion."""
        for index, (summary,) in self.summarize_groups([text] for text in texts):
            yield index, summary

    def summarize_groups(self, groups: Iterable[Sequence[str]]) -> Iterator[tuple[int, list[Summary]]]:
        """Yield the index of each group and the summaries of its texts, in order of completion."""
        buffer: dict[int, list[str]] = {}
        for index, texts in enumerate(groups):
            buffer[index] = [text.strip() for text in texts]
            if sum(map(len, buffer.values())) >= BATCHES_PER_BUFFER * self.batch_size:
                yield from self._flush_buffer(buffer)
        yield from self._flush_buffer(buffer)

    def _flush_buffer(self, buffer: dict[int, list[str]]) -> Iterator[tuple[int, list[Summary]]]:
        """Summarise each distinct text once, longest first, and pop each group as it completes."""
        summaries = {"": Summary("", ended="short source")}
        inputs = {text: self._encode_input(text) for texts in buffer.values() for text in texts if text}
        queue = sorted(inputs, key=lambda text: len(inputs[text].token_ids), reverse=True)
        while buffer:
            batch, queue = queue[: self.batch_size], queue[self.batch_size :]
            if batch:
                summaries |= zip(batch, self._generate_batch([inputs[text] for text in batch]), strict=True)
            for index, texts in list(buffer.items()):
                if all(text in summaries for text in texts):
                    del buffer[index]
                    yield index, [summaries[text] for text in texts]

    def _encode_input(self, text: str) -> EncodedInput:
        task_prefix = get_task_prefix(self.model.config)
        source = task_prefix + text[: MAX_TOKEN_CHARACTERS * self.max_input_tokens]
        encoding = self.tokenizer(
            source, truncation=True, max_length=self.max_input_tokens, return_offsets_mapping=True
        )
        end_offset = len(source)
        if len(encoding.input_ids) == self.max_input_tokens:
            end_offset = max(end for _, end in encoding.offset_mapping)
        return EncodedInput(encoding.input_ids, 100 * (end_offset - len(task_prefix)) / len(text))

    @torch.inference_mode()
    def _generate_batch(self, inputs: list[EncodedInput]) -> list[Summary]:
        input_ids = [torch.tensor(token_ids, device=self.model.device) for token_ids, _ in inputs]
        encoder_states = [self._run_encoder(token_ids[None]) for token_ids in input_ids]
        masks = [torch.ones_like(token_ids) for token_ids in input_ids]
        with share_cross_attention(self.model, self.generation_config.num_beams):
            sequences = self.model.generate(
                input_ids=pad_sequence(input_ids, batch_first=True),
                encoder_outputs=BaseModelOutput(pad_sequence(encoder_states, batch_first=True)),
                attention_mask=pad_sequence(masks, batch_first=True),
                generation_config=self.generation_config,
            )
        summaries = []
        for encoded_input, new_tokens in zip(inputs, sequences[:, 1:].cpu(), strict=True):
            is_complete = self._has_end_token(new_tokens)
            text = clean_generated_text(self.tokenizer.decode(new_tokens, skip_special_tokens=True))
            summaries.append(Summary(text, encoded_input.read, "complete" if is_complete else "cut"))
        return summaries

    def _has_end_token(self, new_tokens: Tensor) -> bool:
        config = self.generation_config
        if config.eos_token_id is None:
            return False
        if config.forced_eos_token_id is not None:  # It is forced at the last position, even mid-sentence.
            new_tokens = new_tokens[: config.max_length - 2]
        return bool(torch.isin(new_tokens, torch.tensor(config.eos_token_id)).any())

    def _run_encoder(self, input_ids: Tensor) -> Tensor:
        """Return the states [token_count, dim] of one input. Padding would change BigBird's output."""
        encoder = self.model.get_encoder()
        if hasattr(encoder, "set_attention_type"):  # A short input permanently disables sparse attention.
            encoder.set_attention_type(self.model.config.attention_type)
        return encoder(input_ids, **build_encoder_arguments(self.model.config, input_ids)).last_hidden_state[
            0
        ]


def build_encoder_arguments(config: Any, input_ids: Tensor) -> dict[str, Tensor]:
    """Return the encoder's further inputs. LED summarises with global attention on the first token."""
    if config.model_type != "led":
        return {}
    global_attention_mask = torch.zeros_like(input_ids)
    global_attention_mask[:, 0] = 1
    return {"global_attention_mask": global_attention_mask}


def get_task_prefix(config: Any) -> str:
    """Return the text that precedes an input, such as T5's "summarize: "."""
    task_parameters = getattr(config, "task_specific_params", None) or {}
    return task_parameters.get("summarization", {}).get("prefix", "")


def clean_generated_text(text: str) -> str:
    """Remove Pegasus's line-break marker and leftover special tokens, and collapse whitespace."""
    return " ".join(re.sub(r"</?s>|<(?:n|pad|unk)>", " ", text).split())
