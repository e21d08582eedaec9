import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from steersum.decoding.sampling import sample_tokens
from steersum.decoding.tokens import count_common_tokens


@pytest.mark.parametrize(("top_k", "top_p"), [(50, 0.95), (5, 1.0), (0, 0.5)])
def test_sampling_follows_distribution_of_transformers(top_k, top_p):
    logits = 2 * torch.randn(1, 96, generator=torch.Generator().manual_seed(3))
    expected = transformers.TemperatureLogitsWarper(0.8)(None, logits)
    expected = transformers.TopKLogitsWarper(top_k or 96)(None, expected)
    expected = transformers.TopPLogitsWarper(top_p)(None, expected).softmax(-1)[0]
    quantiles = torch.arange(5000)[:, None] / 5000
    token_ids = sample_tokens(logits.expand(5000, -1), quantiles, torch.full((5000, 1), 0.8), top_k, top_p)
    assert torch.allclose(token_ids.bincount(minlength=96) / 5000, expected, atol=3e-4)


@given(st.lists(st.lists(st.integers(0, 1), max_size=5), min_size=1, max_size=4))
def test_count_common_tokens_equals_definition(sequences):
    lengths = range(min(map(len, sequences)) + 1)
    expected = max(length for length in lengths if len({tuple(tokens[:length]) for tokens in sequences}) == 1)
    assert count_common_tokens(*sequences) == expected
