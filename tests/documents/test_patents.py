import pytest

import steersum as ss
from steersum.documents.patents import is_patent


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The invention is a kiln.", True),
        ("In one embodiment, the flue is\nlined, as those skilled\nin the art will see.", True),
        ("Kilns crack.\nDETAILED DESCRIPTION\nA kiln has a flue.", True),
        ("The stent remained patent, and its patent has lapsed.", False),
        ("The invention of the kiln changed building.", False),
        ("Dance is the embodiment of rhythm. Disclosure of income was voluntary.", False),
        ("Here we ask why the invention spread." + " Then we count, as Roe et al. did." * 3, False),
    ],
)
def test_is_patent(text, expected):
    assert is_patent(text) is expected


def test_is_patent_separates_samples():
    assert all(is_patent(doc.text) for doc in ss.load("sample:patents"))
    assert not any(is_patent(doc.text) for doc in ss.load("sample:papers"))
