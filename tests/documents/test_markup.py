"""Numbers, units, formulas and citations in XML."""

import pytest


@pytest.fixture
def extract_paragraph(load_bytes):
    def load_paragraph(content):
        [doc] = load_bytes(
            "a.xml", f"<article><body><title>Observations</title><p>{content}</p></body></article>"
        )
        return doc.text.removeprefix("Observations\n")

    return load_paragraph


def make_citation(number):
    return f'<xref ref-type="bibr">{number}</xref>'


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("10<sup><italic>7</italic></sup> and 10<sup>−</sup><sup>4</sup>", "10^7 and 10^−4"),
        ("3<sup>k </sup>and 2<sup>n+1</sup> and 4<sup>1/2</sup>", "3^k and 2^(n+1) and 4^(1/2)"),
        ("g m<sup>−2</sup> per 5 metres<sup>2</sup>", "g m^−2 per 5 metres^2"),
        ("the 3<sup>rd</sup> run at 20<sup>o</sup>C", "the 3rd run at 20°C"),
        ("Mg<sup>2+</sup>, SO<sub>4</sub><sup>2−</sup> and <sup>15</sup>N", "Mg2+, SO4^2− and 15N"),
        ("log<sub>2</sub>8 at part 12<sub>1</sub>", "log2 8 at part 12_1"),
        (
            "It leaks<sup>12</sup>. In 1998<sup>3</sup> too.<sup>4–6</sup> So",
            "It leaks [12]. In 1998 [3] too [4–6]. So",
        ),
        (f"in 40<sup>{make_citation(2)},{make_citation(3)}</sup>.", "in 40 [2,3]."),
        (
            f"It ran.<sup>{make_citation(2)}</sup><sup>,</sup><sup>{make_citation(3)}</sup> So",
            "It ran [2,3]. So",
        ),
        (f"Ames et al.{make_citation('<sup>2</sup>')} saw it", "Ames et al. [2] saw it"),
        (
            f"It ran [{make_citation(2)}, {make_citation(3)}] (Ames, {make_citation(1999)}).",
            "It ran [2, 3] (Ames, 1999).",
        ),
        ('in 2019<xref ref-type="fn"><sup>1</sup></xref>.', "in 2019."),
        ("at <inline-formula><inline-graphic/></inline-formula> bar", "at [formula] bar"),
        ("So:<list><list-item><label>•</label><p>It leaks</p></list-item></list>", "So:\n- It leaks"),
    ],
)
def test_extract_text_keeps_numbers_apart(extract_paragraph, content, expected):
    assert extract_paragraph(content) == expected


@pytest.mark.parametrize(
    ("mathml", "latex", "expected"),
    [
        ("<msup><mn>10</mn><mrow><mo>-</mo><mn>5</mn></mrow></msup>", "10^{-5}", "10^-5"),
        ("<mn>2</mn><mfrac><mn>1</mn><mn>8</mn></mfrac>", r"2\tfrac18", "2 1/8"),
        ("<mfrac><mrow><mi>a</mi><mo>+</mo><mn>1</mn></mrow><mn>2</mn></mfrac>", r"{a+1\over 2}", "(a+1)/2"),
        ("<msqrt><mi>n</mi></msqrt><mo>&lt;</mo><mn>5</mn><mo>%</mo>", r"\sqrt{n}\lt5%", "√(n)<5%"),
        ("<msubsup><mi>x</mi><mi>i</mi><mn>2</mn></msubsup>", "x_i^2", "x_i^2"),
        ("<msup><mn>37</mn><mo>∘</mo></msup><mi>C</mi>", r"37^{\circ}\mathrm{C}", "37°C"),
        ("<mn>4</mn><mspace/><mi>μ</mi><msub><mi>O</mi><mn>2</mn></msub>", r"4\,\upmu\mbox{O}_2", "4 μO2"),
    ],
)
def test_extract_text_linearizes_formulas(extract_paragraph, mathml, latex, expected):
    wrapped_latex = rf"\documentclass{{minimal}}\begin{{document}}$${latex}$$\end{{document}}"
    for formula in (f"<math>{mathml}</math>", f"<tex-math>{wrapped_latex}</tex-math>"):
        assert extract_paragraph(f"It is <inline-formula>{formula}</inline-formula>.") == f"It is {expected}."
        assert (
            extract_paragraph(f"As<disp-formula><label>1</label>{formula}</disp-formula>is")
            == f"As {expected} is"
        )
