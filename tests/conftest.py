import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings

if not shutil.which("nvidia-smi"):
    os.environ.setdefault("TRITON_INTERPRET", "1")  # runs the GPU's attention kernel on the CPU

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _isolate_cache_directory(tmp_path_factory):
    """Keep tests away from the user's store."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("STEERSUM_HOME", str(tmp_path_factory.mktemp("home")))
        yield


@pytest.fixture(scope="session")
def shared():
    """The directory of real corpora, files and cases."""
    directory = os.environ.get("STEERSUM_SHARED")
    if not directory or not Path(directory).is_dir():
        pytest.skip("needs real documents: set STEERSUM_SHARED to their directory")
    return Path(directory).resolve()


@pytest.fixture(scope="session")
def tiny_chat(tmp_path_factory):
    """The directory of a chat model with a real tokenizer and a few random weights."""
    import torch
    from transformers import AutoTokenizer, LlamaConfig, LlamaForCausalLM

    directory = tmp_path_factory.mktemp("tiny_chat")
    tokenizer = AutoTokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    torch.manual_seed(0)
    LlamaForCausalLM(LlamaConfig(vocab_size=len(tokenizer), **sizes)).save_pretrained(directory)
    tokenizer.save_pretrained(directory)
    return str(directory)
