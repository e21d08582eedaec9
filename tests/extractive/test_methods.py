import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import steersum as ss
from steersum.documents.sections import without_summary
from steersum.documents.words import count_words
from steersum.extractive import methods
from steersum.extractive.training import train_ranker

METHODS = ["lead", "textrank", "lexrank", "lsa", "pacsum", "ranker", "oracle"]
VERBATIM = {"ranker": {"verbatim": True}}
every_method = pytest.mark.parametrize("method", METHODS)


@pytest.fixture(scope="module")
def patents():
    return ss.load("sample:patents")


def summarize_one(text, method, settings=None, **intent):
    doc = text if isinstance(text, ss.Document) else ss.Document("d", text, references=["Pumps move water."])
    return ss.summarize(doc, method, ss.Intent(**intent), store=None, **settings or {}).iloc[0]


@every_method
def test_degenerate_documents(method):
    assert summarize_one("", method)[["summary", "ended"]].tolist() == ["", "short source"]
    assert summarize_one("No full stop here", method).summary == "No full stop here"
    assert summarize_one("It is as it is.", method).summary == "It is as it is."
    assert summarize_one("Pumps hum. " * 30, method, sentences=3)[["summary", "ended"]].tolist() == [
        "Pumps hum.",
        "short source",
    ]
    assert (
        len(
            summarize_one(
                "Pumps move water. Valves stop flow. Pipes leak oil. Fans blow air.", method, words=1
            ).spans
        )
        == 1
    )
    assert np.isfinite(
        methods.rank_sentences(ss.Document("d", "Alpha. Beta. Gamma.", references="x"), method).scores
    ).all()


@pytest.mark.parametrize("method", ["lead", "textrank", "lexrank", "pacsum"])
def test_ties_select_earlier_sentence(method):
    assert summarize_one("Alpha. Beta. Gamma.", method, sentences=2).summary == "Alpha. Beta."


@every_method
def test_summary_length_order_and_spans(method, patents):
    for doc in patents:
        row = summarize_one(doc, method, VERBATIM.get(method))
        assert ss.split_sentences(row.summary) == [" ".join(doc.text[a:b].split()) for a, b in row.spans]
        assert len(row.spans) == 5 and row.spans == sorted(row.spans)
        assert count_words(summarize_one(doc, method, words=120).summary) == pytest.approx(120, rel=0.15)


@every_method
def test_selection_covers_keywords(method):
    text = "Pumps move water. Pumps lift water well. A heat sink cools. Zebras graze. Heat rises."
    assert (
        summarize_one(text, method, sentences=2, keywords="zebra, heat sinks, absent").summary
        == "A heat sink cools. Zebras graze."
    )


@pytest.mark.parametrize("method", ["lead", "ranker"])
@pytest.mark.parametrize(
    ("keyword", "expected"), [("C++", "The code uses C++."), ("IFN-alpha", "Levels of IFN-α rose.")]
)
def test_keyword_symbols_are_significant(method, keyword, expected):
    text = "Mice got vitamin C and IFN-γ. Levels of IFN-α rose. The code uses C++."
    assert summarize_one(text, method, sentences=1, keywords=[keyword]).summary == expected


def test_near_duplicate_is_selected_last():
    text = "The red pump moves cold water uphill. The red pump moves cold water downhill. Birds sing."
    assert "Birds" in summarize_one(text, "textrank", sentences=2).summary
    assert len(summarize_one(text, "textrank", sentences=3).spans) == 3


def test_lead_selects_prefix():
    text = f"One two three. Four {'five ' * 30}six. Seven eight."
    assert summarize_one(text, "lead", words=6).summary == "One two three."


@pytest.mark.parametrize(("word_count", "sentence_count"), [(4, 1), (6, 2), (9, 2), (11, 3)])
def test_lead_selects_prefix_nearest_to_word_target(word_count, sentence_count):
    text = "Kilns fire bricks. Smoke leaves by flues. Ash falls through the iron grate."
    assert len(summarize_one(text, "lead", words=word_count).spans) == sentence_count


def test_word_target_excludes_removed_numerals():
    text = " ".join(
        f"The {part} {10 + i} turns." for i, part in enumerate(["cam", "rod", "pin", "gear", "hub"])
    )
    assert (
        summarize_one(f"{text} That is the invention.", "lead", {"numerals": False}, words=12).summary
        == "The cam turns. The rod turns. The pin turns. The gear turns."
    )


def test_length_sweep_ranks_each_document_once(patents, monkeypatch):
    calls, rank = [], methods.rank_sentences
    monkeypatch.setattr(
        methods, "rank_sentences", lambda doc, *rest: calls.append(doc.id) or rank(doc, *rest)
    )
    ss.summarize(patents, "lsa", [ss.Intent(sentences=n) for n in (1, 2, 3)], store=None)
    assert calls == [doc.id for doc in patents]


def test_oracle_selects_reference_and_requires_it():
    assert (
        summarize_one("Birds sing. Fans blow air. Pumps move cold water.", "oracle", sentences=1).summary
        == "Pumps move cold water."
    )
    docs = [ss.Document("a", "Birds sing."), ss.Document("b", "Fans hum.", references=["A fan hums."])]
    rows = ss.summarize(docs, "oracle", store=None)
    assert rows.ended.tolist() == ["failed", "complete"]
    assert "requires a reference" in rows.error[0]


@given(
    st.lists(
        st.sampled_from(["Pumps hum. ", "SUMMARY\n", "- a\n", "the ", "12 ", "я. "]) | st.text(max_size=5)
    ).map("".join),
    st.sampled_from(METHODS),
)
def test_summary_equals_source_spans(text, method):
    row = summarize_one(text, method, VERBATIM.get(method), words=5, keywords="pump")
    assert row.summary.split() == [word for start, end in row.spans for word in text[start:end].split()]


def test_train_ranker_learns_reference_position(tmp_path):
    rng = np.random.default_rng(0)

    def make_document(name):
        words = ["".join(rng.choice(list("bcdfghklmnp"), 6)) for _ in range(240)]
        sentences = [" ".join(words[i : i + 8]).capitalize() + "." for i in range(0, 240, 8)]
        return ss.Document(name, " ".join(sentences), references=[sentences[-1]])

    path, new = tmp_path / "mine.npz", make_document("new")
    train_ranker([make_document(str(i)) for i in range(40)], path)
    assert (
        summarize_one(new.text, "ranker", {"weights": path, "verbatim": True}, sentences=1).summary
        == new.references[0]
    )
    assert methods.RankerSettings(weights=path).get_cache_key() != methods.RankerSettings().get_cache_key()


def test_invalid_weights_and_training_data_raise(tmp_path):
    (path := tmp_path / "notes.npz").write_text("no arrays")
    with pytest.raises(ValueError, match="not a ranker weights file"):
        summarize_one("Pumps hum.", "ranker", {"weights": path})
    with pytest.raises(FileNotFoundError):
        summarize_one("Pumps hum.", "ranker", {"weights": tmp_path / "absent.npz"})
    with pytest.raises(ValueError, match="reference summaries"):
        train_ranker([ss.Document("d", "Pumps hum.")], path)


def test_ranker_imports_no_heavy_library():
    code = "import sys, steersum as ss; ss.summarize('Pumps hum.', store=None); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"sklearn", "torch", "nltk", "transformers"} & set(loaded.split())


def test_ranker_outscores_textrank_on_patent_corpus(shared):
    docs = [without_summary(doc) for doc in ss.load(shared / "corpora" / "patents", split="validation")]
    rows = (ss.summarize(docs, method, ss.Intent(words=125), store=None) for method in ("ranker", "textrank"))
    ranker, textrank = (ss.score(frame, docs, metrics="rouge1").rouge1.mean() for frame in rows)
    assert ranker > textrank + 4
