import shutil
from itertools import product

import numpy as np
import pytest
from transformers import AutoTokenizer

import steersum as ss
from steersum import Document, Intent
from steersum.chat import model as chat_model
from steersum.decoding.scheduler import Scheduler
from steersum.models.cache import clear_model_cache

DOCS = [Document(name, f"The {name} moves water through the plant. " * 5, name) for name in ("pump", "wheel")]
SETTINGS = {"dtype": "float32", "max_new_tokens": 4}
SUFFIX_TEMPLATE = "Article: {{ text }}\nExplain {{ title }} to a child."
PREFIX_TEMPLATE = "{{ instruction }}\n{{ text }}"


@pytest.fixture
def scheduled_groups(monkeypatch):
    """The groups of generation requests that reach the scheduler."""
    groups, run = [], Scheduler.run
    monkeypatch.setattr(Scheduler, "run", lambda self, new: run(self, (groups.append(g) or g for g in new)))
    return groups


def test_sweep_rows_equal_separate_runs_and_share_their_keys(tiny_chat, tmp_path, scheduled_groups):
    sweeps = {
        "guidance": [1, 1.5],
        "prompt_template": ["default", SUFFIX_TEMPLATE],
        "temperature": [0, 1.0],
        "seed": [1, 2],
    }
    settings = SETTINGS | {"model": tiny_chat}
    rows = ss.summarize(DOCS, "llm", store=tmp_path / "store", **settings, **sweeps)
    assert list(map(len, scheduled_groups)) == [16, 16]
    combinations = list(product(*sweeps.values()))
    assert list(rows[list(sweeps)].itertuples(index=False)) == combinations * 2
    assert rows.summary.nunique() > 4
    assert rows.attrs["settings"]["seed"] == [1, 2]
    for index, combination in enumerate(combinations):
        single = settings | dict(zip(sweeps, combination, strict=True))
        scheduled_groups.clear()
        assert (
            ss.summarize(DOCS[0], "llm", store=tmp_path / "store", **single).summary[0] == rows.summary[index]
        )
        assert not scheduled_groups
        assert ss.summarize(DOCS[0], "llm", store=None, **single).summary[0] == rows.summary[index]


def test_template_with_other_preamble_is_a_separate_group(tiny_chat, scheduled_groups):
    templates = [None, PREFIX_TEMPLATE, SUFFIX_TEMPLATE]
    ss.summarize(
        DOCS[0], "llm", model=tiny_chat, prompt_template=templates, seed=[1, 2], store=None, **SETTINGS
    )
    assert list(map(len, scheduled_groups)) == [4, 2]


def test_each_model_loads_once(tiny_chat, tmp_path, monkeypatch):
    models = [tiny_chat, str(shutil.copytree(tiny_chat, tmp_path / "copy"))]
    loaded_models, load_pretrained = [], chat_model.load_pretrained

    def record_load(model_class, spec):
        loaded_models.append(spec.model)
        return load_pretrained(model_class, spec)

    monkeypatch.setattr(chat_model, "load_pretrained", record_load)
    clear_model_cache()
    rows = ss.summarize(DOCS, "llm", model=models, seed=range(2), store=None, **SETTINGS)
    assert loaded_models == models
    assert list(zip(rows.model, rows.seed, strict=True)) == list(product(models, range(2))) * 2


def test_rows_of_a_model_always_have_model_and_seed(received_requests, tiny_chat):
    assert ss.summarize(DOCS[0], "llm", model=tiny_chat, store=None).loc[0, ["model", "seed"]].tolist() == [
        tiny_chat,
        17,
    ]
    assert not {"model", "seed"} & set(ss.summarize(DOCS[0], "lead", store=None))


def test_guidance_sweep_accepts_array_and_intent_mapping(received_requests, tiny_chat):
    intents = {"pump": Intent(sentences=2), "wheel": Intent(sentences=3)}
    rows = ss.summarize(DOCS, "llm", intents, model=tiny_chat, guidance=np.linspace(1, 2, 2), store=None)
    assert list(zip(rows.sentences, rows.guidance, strict=True)) == [(2, 1), (2, 2), (3, 1), (3, 2)]


@pytest.mark.parametrize("name", ["prompt_template", "negative_prompt_template"])
def test_edited_template_file_misses_cache(name, received_requests, tiny_chat, tmp_path):
    path = tmp_path / "my.jinja"
    for source in ("A {{ text }}", "B {{ text }}", "A {{ text }}"):
        path.write_text(source)
        ss.summarize(DOCS[0], "llm", model=tiny_chat, guidance=2, store=tmp_path / "store", **{name: path})
    assert len(received_requests) == 2


def test_templates_reach_the_model_within_the_input_limit(tiny_chat, scheduled_groups):
    doc = Document("long", "The pump moves water through the plant. " * 100)
    templates = {
        "prompt_template": "{{ text }} Again: {{ text }} Grade {{ grade }}.",
        "negative_prompt_template": "Write.",
    }
    intent = Intent(grade=6, guidance=2)
    rows = ss.summarize(
        doc, "llm", intent, model=tiny_chat, max_input_tokens=200, store=None, **templates, **SETTINGS
    )
    [[generation]] = scheduled_groups
    positive, negative = AutoTokenizer.from_pretrained(tiny_chat).batch_decode(generation.prompts)
    assert "Grade 6." in positive and "user\nWrite.<" in negative
    assert 120 < len(generation.prompts[0]) <= 200
    assert 0 < rows.read[0] < 15


def test_overlong_keyword_list_fails_only_its_row(tiny_chat):
    intents = {"pump": Intent(keywords=[f"term{index}" for index in range(99)]), "wheel": Intent()}
    rows = ss.summarize(DOCS, "llm", intents, model=tiny_chat, max_input_tokens=128, store=None, **SETTINGS)
    assert "Raise max_input_tokens" in rows.error[0]
    assert rows.ended[1] != "failed"


@pytest.mark.parametrize(("seeds", "message"), [([], "no value"), ([1, 1], "repeats"), ([1, -1], "seed=-1")])
def test_invalid_sweep_is_rejected(seeds, message):
    with pytest.raises(ValueError, match=message):
        ss.summarize(DOCS, "lead", seed=seeds)
