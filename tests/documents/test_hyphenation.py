"""Joining hard-wrapped lines."""

import pytest

from steersum.documents.hyphenation import Dehyphenator


@pytest.mark.parametrize(
    ("wrapped_text", "expected"),
    [
        ("the far-\nmers", "the farmers"),
        ("a solar-\npowered solar pump", "a solar-powered solar pump"),
        ("re-\nform or re-form", "re-form or re-form"),
        ("pre-\nand post-war", "pre- and post-war"),
        ("IL-\n6 and non-\nferritic", "IL-6 and non-ferritic"),
        ("state-of-\nthe-art", "state-of-the-art"),
        ("input/\noutput", "input/output"),
        ("two\nlines", "two lines"),
    ],
)
def test_join_lines_keeps_only_hyphens_of_compounds(wrapped_text, expected):
    assert Dehyphenator(wrapped_text).join_lines(wrapped_text.split("\n")) == expected


def test_join_lines_repairs_ocr_text_without_hyphens():
    wrapped_text = "a large capaci\ntor is put in\nto store charge in a cell to use"
    dehyphenator = Dehyphenator(wrapped_text, has_missing_hyphens=True)
    expected = "a large capacitor is put in to store charge in a cell to use"
    assert dehyphenator.join_lines(wrapped_text.split("\n")) == expected
