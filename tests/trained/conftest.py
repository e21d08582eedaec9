import pytest
import torch
import transformers
from tokenizers import ByteLevelBPETokenizer, processors

from tests.trained.model_factories import MODEL_CONFIGS, PATENTS


@pytest.fixture(scope="session")
def tiny_models(tmp_path_factory):
    """The directory of a random model of each architecture."""
    bpe = ByteLevelBPETokenizer()
    bpe.train_from_iterator(
        [d.text for d in PATENTS], 600, show_progress=False, special_tokens=["<s>", "<pad>", "</s>"]
    )
    bpe.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0))
    root = tmp_path_factory.mktemp("models")
    bpe.save(str(root / "tokenizer.json"))
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_file=str(root / "tokenizer.json"),
        bos_token="<s>",
        pad_token="<pad>",
        eos_token="</s>",
        model_input_names=["input_ids", "attention_mask"],
    )
    for name, config in MODEL_CONFIGS.items():
        torch.manual_seed(0)
        ids = {"bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2, "decoder_start_token_id": 2}
        model = transformers.AutoModelForSeq2SeqLM.from_config(config(vocab_size=len(tokenizer), **ids))
        model.generation_config.update(num_beams=3, max_length=25, no_repeat_ngram_size=2)
        model.save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    return {name: str(root / name) for name in MODEL_CONFIGS}
