"""Compares a chat model's int8 layers with its unquantised weights, and prints a CSV row.

usage: python benchmarks/cpu_accuracy.py MODEL DATA [--split test]

Both predict every next token of a chat in which the user gives the start of an article and the assistant
answers with its reference summary.
"""

import argparse

import pandas as pd
import torch
from torch import Tensor
from transformers import AutoModelForCausalLM

import steersum as ss
from steersum.chat.model import get_chat_model
from steersum.models.loading import load_pretrained
from steersum.models.spec import ModelSpec
from steersum.prompts import build_prompt
from steersum.settings import ChatSettings


class WidenedLinear(torch.nn.Linear):
    """Computes in float32 from 16-bit weights, so that the reference fits in memory beside the int8 model."""

    def forward(self, inputs: Tensor) -> Tensor:
        return torch.nn.functional.linear(inputs, self.weight.float(), self.bias)


def load_reference_model(name: str) -> torch.nn.Module:
    model, _ = load_pretrained(AutoModelForCausalLM, ModelSpec(name, dtype="bfloat16", device="cpu"))
    model.get_input_embeddings().register_forward_hook(lambda module, inputs, output: output.float())
    for module in model.modules():
        if type(module) is torch.nn.Linear:
            module.__class__ = WidenedLinear
    return model


@torch.inference_mode()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a model whose weights were published in bfloat16")
    parser.add_argument("data")
    parser.add_argument("--split", default="test")
    parser.add_argument("--documents", type=int, default=3)
    parser.add_argument("--tokens", type=int, default=200, help="of each article, and of each summary")
    args = parser.parse_args()

    chat = get_chat_model(
        ChatSettings(model=args.model, quantization="8bit", device="cpu").resolve_defaults().get_model_spec()
    )
    reference_model = load_reference_model(args.model)
    is_same_token, divergences = [], []
    for doc in ss.load(args.data, split=args.split, limit=args.documents):
        prompt = build_prompt(chat.truncate_text(doc.text, args.tokens), ss.Intent())
        token_ids = chat.encode_chat(prompt, opening=chat.truncate_text(doc.references[0], args.tokens))
        actual = chat.runner.compute_logits(token_ids).log_softmax(-1)
        expected = reference_model(torch.tensor([token_ids])).logits[0].log_softmax(-1)
        is_same_token.append(actual.argmax(-1) == expected.argmax(-1))
        divergences.append((expected.exp() * (expected - actual)).sum(-1))
    row = {
        "model": args.model,
        "positions": sum(map(len, divergences)),
        "same_top_token": 100 * torch.cat(is_same_token).float().mean().item(),
        "mean_kl": torch.cat(divergences).mean().item(),
    }
    print(pd.DataFrame([row]).round(4).to_csv(index=False), end="")


if __name__ == "__main__":
    main()
