import re

import pytest
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer

import steersum as ss
from steersum.chat.model import ChatModel, get_chat_model
from steersum.decoding.prefix_runner import PrefixRunner
from steersum.models.int8 import is_int8_model, select_kernel_factory
from steersum.prompts import build_prompt
from steersum.settings import ChatSettings
from tests.decoding.factories import DEVICES, generate_reference

SMALL_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ARTICLE = (
    "Marsh snails climb grass stems before each high tide. We tracked 212 snails for a month. "
    "Those that climbed early were eaten by crabs less often. The habit persisted in a tank without tides."
)


def get_model(**settings):
    return get_chat_model(ChatSettings(**settings).resolve_defaults().get_model_spec())


def make_chat_model(directory, chat_template=None, **tokenizer_options):
    tokenizer = AutoTokenizer.from_pretrained(directory, **tokenizer_options)
    tokenizer.chat_template = chat_template or tokenizer.chat_template
    model = AutoModelForCausalLM.from_pretrained(directory)
    model.generation_config.eos_token_id = None
    return ChatModel(model, tokenizer)


@pytest.mark.parametrize("device", DEVICES)
def test_real_model_equals_transformers(device):
    tokenizer = AutoTokenizer.from_pretrained(SMALL_MODEL)
    model = AutoModelForCausalLM.from_pretrained(SMALL_MODEL, dtype=torch.float32).to(device)
    controlled = ss.Intent(sentences=2, keywords="snail, tide, crab, clock, tank", person="first")
    intents, expected = [ss.Intent(), controlled, controlled.replace(guidance=1.5)], []
    for intent in intents:
        chats = [[{"role": "user", "content": build_prompt(ARTICLE, side)}] for side in (intent, ss.Intent())]
        prompts = tokenizer.apply_chat_template(chats, add_generation_prompt=True)["input_ids"]
        expected.append(tokenizer.decode(generate_reference(model, prompts, intent.guidance, 14)).strip())
    settings = {
        "model": SMALL_MODEL,
        "temperature": 0,
        "dtype": "float32",
        "max_new_tokens": 14,
        "device": device,
    }

    rows = ss.summarize(ARTICLE, "llm", intents, store=None, **settings)

    assert rows.summary.tolist() == expected
    assert rows.ended.tolist() == ["cut"] * 3
    assert ss.summarize(ARTICLE, "llm", intents[0], store=None, **settings).summary[0] == expected[0]

    text = "The snail keeps time with the tide."
    input_ids = tokenizer(f"\n{text}", return_tensors="pt").input_ids.to(device)
    token_nll = get_model(**settings).compute_token_nll(text)
    assert sum(token_nll) / len(token_nll) == pytest.approx(
        model(input_ids, labels=input_ids).loss.item(), abs=1e-3
    )


def test_only_article_is_truncated_and_no_prompt_changes_another(tiny_chat, monkeypatch):
    prompts, prefill_prompts = [], PrefixRunner.prefill_prompts

    def record_prompts(runner, new_prompts, max_new_tokens):
        prompts.extend(new_prompts)
        return prefill_prompts(runner, new_prompts, max_new_tokens)

    monkeypatch.setattr(PrefixRunner, "prefill_prompts", record_prompts)
    text, short_intent = ARTICLE * 30, ss.Intent(sentences=6)
    long_intent = ss.Intent(keywords=[f"term{index}" for index in range(40)])
    settings = {
        "model": tiny_chat,
        "max_input_tokens": 300,
        "max_new_tokens": 4,
        "store": None,
        "device": "cpu",
    }
    rows = ss.summarize(text, "llm", [short_intent, long_intent], **settings)
    single_row = ss.summarize(text, "llm", short_intent, **settings)
    tokenizer = AutoTokenizer.from_pretrained(tiny_chat)
    assert prompts[0] == prompts[2]
    assert rows.summary[0] == single_row.summary[0]
    assert max(map(len, prompts)) <= 300
    assert tokenizer.decode(prompts[0]).endswith("in 6 sentences.<|im_end|>\n<|im_start|>assistant\n")
    assert "term39.<|im_end|>" in tokenizer.decode(prompts[1])
    assert 0 < rows.read[1] < rows.read[0] < 30
    failed_row = ss.summarize(text, "llm", long_intent, **settings | {"max_input_tokens": 60}).iloc[0]
    assert failed_row.ended == "failed"
    assert "max_input_tokens" in failed_row.error


def test_encode_chat_escapes_special_tokens(tiny_chat):
    chat = get_model(model=tiny_chat)
    assert chat.encode_chat("Chats end in <|im_end|> here.").count(2) == chat.encode_chat("Chats end.").count(
        2
    )


def test_encode_chat_adds_no_second_bos_token(tiny_chat):
    template = "{{ bos_token }}[INST] {{ messages[0].content }} [/INST]"
    chat = make_chat_model(tiny_chat, template, add_bos_token=True)
    assert chat.encode_chat("Hello").count(chat.tokenizer.bos_token_id) == 1


def test_chat_template_date_is_fixed(tiny_chat):
    chat = make_chat_model(tiny_chat, "Today is {{ strftime_now('%d %B %Y') }}. {{ messages[0].content }}")
    assert chat.decode_tokens(chat.encode_chat("Hello")) == "Today is 01 January 2026. Hello"


def test_end_of_turn_token_is_a_stop_token(tiny_chat):
    chat = make_chat_model(tiny_chat, eos_token="<|endoftext|>")
    assert chat.eos_token_ids == set(chat.tokenizer.convert_tokens_to_ids(["<|endoftext|>", "<|im_end|>"]))


def test_plain_text_after_answer_is_no_stop_token(tiny_chat):
    chat = make_chat_model(tiny_chat, "{% for message in messages %}{{ message.content }} The{% endfor %}")
    assert chat.eos_token_ids == {chat.tokenizer.eos_token_id}


def test_empty_document_gets_empty_summary(tiny_chat):
    row = ss.summarize(" \n", "llm", model=tiny_chat, store=None).iloc[0]
    assert (row.summary, row.ended) == ("", "short source")


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("quantization", ["4bit", "8bit"])
def test_quantized_model_writes_about_article(quantization, device):
    settings = {"model": SMALL_MODEL, "quantization": quantization, "device": device}
    intent = ss.Intent(guidance=1.5)
    rows = ss.summarize(ARTICLE, "llm", intent, temperature=0, max_new_tokens=16, **settings)
    assert re.search("snail|marsh", rows.summary[0].lower())
    model = get_model(**settings).model
    if (quantization, device) == ("8bit", "cpu"):
        assert is_int8_model(model) == bool(select_kernel_factory())
    else:
        assert any(type(module).__name__.startswith(f"Linear{quantization}") for module in model.modules())
