import pytest

import steersum as ss
from steersum import keywords

DOCS = [ss.Document("007", "A."), ss.Document("8", "B.")]


def test_from_text_keeps_content_words_once_and_in_order():
    text = "We quickly tested 120 heat-resistant pumps. The pumps didn't leak. An IL-6 assay was used."
    assert keywords.from_text(text) == ["tested", "heat", "resistant", "pumps", "leak", "assay", "used"]
    assert keywords.from_text("") == keywords.from_text(None) == []


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("published.csv", '"heat, flow rate"\n"oil"\n'),
        ("lines.txt", "heat, flow rate\r\noil\r\n\r\n"),
        ("header.csv", '\ufeffKeywords\n"heat, flow rate"\noil\n'),
        ("ids.csv", 'id,keywords\n8,oil\n9,gas\n007,"heat, flow rate"\n'),
        ("excel.csv", "\ufeffID;Keywords\r\n007;heat, flow rate\r\n8;oil\r\n"),
        ("floats.csv", 'id,keywords\n7.0,"heat, flow rate"\n8.0,oil\n'),
        ("titled_lines.csv", 'Our terms\nkeywords\n"heat, flow rate"\noil\n'),
        ("spaces.txt", "heat, flow rate\n  \noil\n"),
        ("titled.csv", "sep=;\nOur terms\n\nID;Keywords\n007;heat, flow rate\n8;oil\n"),
        ("pandas.csv", "id,keywords\n007,\"['heat', 'flow rate']\"\n8,\"('oil',)\"\n"),
        ("ids.jsonl", '{"id": "007", "keywords": ["heat", "flow rate"]}\n{"id": 8, "keywords": "oil"}\n'),
    ],
)
def test_from_file(tmp_path, name, content):
    (tmp_path / name).write_bytes(content.encode())
    assert keywords.from_file(tmp_path / name, DOCS) == {"007": ["heat", "flow rate"], "8": ["oil"]}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('"heat, flow"\n"oil"\n"gas"\n', "3 keyword lists and no ids"),
        ("id,keywords\n8,oil\n", "no keywords for 1 of the documents, such as '007'"),
        ("id,terms\n8,oil\n", "needs the columns id and keywords"),
    ],
)
def test_from_file_rejects_mismatched_documents(tmp_path, content, message):
    (tmp_path / "k.csv").write_text(content)
    with pytest.raises(ValueError, match=message):
        keywords.from_file(tmp_path / "k.csv", DOCS)


@pytest.mark.parametrize("corpus", ["arxiv", "pubmed", "elife"])
def test_published_lists(shared, corpus):
    docs = [ss.Document(str(i), "") for i in range(50)]
    lists = keywords.from_file(shared / f"published/keywords_{corpus}.csv", docs).values()
    assert 55 < sum(map(len, lists)) / 50 < 90


@pytest.mark.parametrize(
    ("keyword", "text", "is_found"),
    [
        ("IFN-β", "IFN-γ rose.", False),
        ("IFN-β", "IFN-beta rose.", True),
        ("IFN-β", "IFNβ rose.", True),
        ("IFN-beta", "IFN-β rose.", True),
        ("NF-κB", "NF-kappaB binds.", True),
        ("C++", "Vitamin C helps.", False),
        ("C", "It uses C#.", False),
        ("C#", "It uses C#.", True),
        (".NET", "A net holds fish.", False),
        ("CD8+", "CD8 cells", False),
        ("CD8", "CD8+ cells", True),
        ("IL-6", "IL6 and IL-10", True),
        ("IL-1", "IL-10 and 1 more", False),
        ("CO2", "CO₂ rose.", True),
        ("heat pump", "Two heat-pumps ran.", True),
        ("heat pump", "It lost heat. Pumps ran.", False),
        ("nonlinear", "A non-linear fit.", True),
        ("Schrodinger equation", "Schrödinger’s equation", True),
        ("ion", "The region.", False),
        ("水泵", "这个水泵很好。", True),
        ("%", "Ten percent.", False),
    ],
)
def test_find_missing_keywords(keyword, text, is_found):
    assert keywords.find_missing_keywords(text, [keyword]) == ([] if is_found else [keyword])


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("heat,flow; oil, heat", ["heat", "flow", "oil"]),
        ("1,4-dioxane,N,N-dimethylamine", ["1,4-dioxane", "N,N-dimethylamine"]),
        ("poly(lactide, glycolide), 10,000 steps", ["poly(lactide, glycolide)", "10,000 steps"]),
        ("p53,5-HT,2019,2020", ["p53", "5-HT", "2019", "2020"]),
        ("['1,4-dioxane', 'a, b']", ["1,4-dioxane", "a, b"]),
        (float("nan"), []),
    ],
)
def test_parse_keywords(value, expected):
    assert keywords.parse_keywords(value) == expected


def test_file_without_ids_follows_sample_index(tmp_path):
    (tmp_path / "k.txt").write_text("heat\nflow\noil\ngas\n")
    docs = [ss.Document(str(index), "A.", meta={"sample_index": index}) for index in (0, 2)]
    assert keywords.from_file(tmp_path / "k.txt", docs) == {"0": ["heat"], "2": ["oil"]}


def test_file_without_ids_in_another_order_is_rejected(tmp_path):
    docs = ss.load("sample:papers")
    lines = [", ".join(keywords.from_text(doc.references[0])) for doc in docs]
    (tmp_path / "k.txt").write_text("\n".join(lines))
    assert [", ".join(terms) for terms in keywords.from_file(tmp_path / "k.txt", docs).values()] == lines
    with pytest.raises(ValueError, match="do not match these 4 documents in order"):
        keywords.from_file(tmp_path / "k.txt", docs[1:] + docs[:1])
