import bert_score
import pandas as pd
import pytest
import torch
from transformers import AutoTokenizer, RobertaConfig, RobertaForMaskedLM

import steersum as ss


@pytest.fixture(scope="module")
def tiny_encoder(tmp_path_factory):
    """The directory of a RoBERTa model with random weights and a context of 32 tokens."""
    directory = tmp_path_factory.mktemp("encoder")
    tokenizer = AutoTokenizer.from_pretrained("FacebookAI/roberta-base", model_max_length=32)
    sizes = {"hidden_size": 64, "intermediate_size": 16, "num_hidden_layers": 3, "num_attention_heads": 2}
    torch.manual_seed(0)
    config = RobertaConfig(vocab_size=len(tokenizer), max_position_embeddings=34, **sizes)
    RobertaForMaskedLM(config).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)


def compute_scores(encoder, summaries, references):
    rows = pd.DataFrame({"id": "a", "summary": summaries})
    docs = [ss.Document("a", "A text.", references=references)]
    return ss.score(rows, docs, metrics=f"bertscore={encoder}@2").bertscore.tolist()


def test_bertscore_equals_bert_score_package(tiny_encoder):
    summaries = ["Kilns fire clay.", "Ropes hold the sails, and fray in the sun.", "Fans"]
    references = ["Clay is fired in kilns.", "Sails are held by ropes."]
    _, _, expected = bert_score.score(summaries, [references] * 3, model_type=tiny_encoder, num_layers=2)
    assert compute_scores(tiny_encoder, summaries, references) == pytest.approx(
        100 * expected.numpy(), abs=1e-3
    )


def test_bertscore_reads_beyond_context_and_scores_empty_summary_as_zero(tiny_encoder):
    opening = "Kilns fire clay. " * 10
    summaries = [opening + "Ropes hold sails.", opening + "Fans cool chips.", ""]
    equal_score, different_score, empty_score = compute_scores(tiny_encoder, summaries, summaries[:1])
    assert (equal_score, empty_score) == (pytest.approx(100), 0) and different_score < 99.9
