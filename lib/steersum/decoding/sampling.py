"""From logits to token ids: classifier-free guidance, then temperature, top-k and top-p."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class SamplingParams:
    temperature: float = 0.8  # 0 is greedy
    top_k: int = 50  # 0 keeps the whole vocabulary
    top_p: float = 0.95


def apply_classifier_free_guidance(positive: Tensor, negative: Tensor, guidance_scale: Tensor) -> Tensor:
    """Return `negative + guidance_scale * (positive - negative)`, Fonseca and Cohen's equation 2.

    The equation is over log-probabilities. Logits differ from those by a constant per row, which the softmax
    removes.
    """
    return torch.lerp(negative, positive, guidance_scale)


def sample_tokens(
    logits: Tensor, uniform_samples: Tensor, temperatures: Tensor, top_k: int, top_p: float
) -> Tensor:
    """Sample one token id per row of `logits` [batch_size, vocab_size] by inverse CDF.

    `uniform_samples` and `temperatures` are [batch_size, 1]. A row whose temperature is 0 is greedy.
    """
    vocab_size = logits.shape[-1]
    top_logits, top_token_ids = logits.topk(min(top_k or vocab_size, vocab_size))
    is_greedy = temperatures == 0
    probs = ((top_logits - top_logits[:, :1]) / temperatures.masked_fill(is_greedy, 1)).softmax(-1)
    nucleus_probs = probs.masked_fill(probs.cumsum(-1) - probs >= top_p, 0)
    cdf = nucleus_probs.cumsum(-1)
    quantiles = uniform_samples.masked_fill(is_greedy, 0) * cdf[:, -1:]
    # NaN logits sort past the end. The caller detects them from the log-probability.
    sampled_indices = torch.searchsorted(cdf, quantiles).clamp_(max=cdf.shape[-1] - 1)
    return top_token_ids.gather(-1, sampled_indices)[:, 0]
