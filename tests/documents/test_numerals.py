import pytest

from steersum.documents.numerals import remove_reference_numerals


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The lever 12 turns a drive gear 14.", "The lever turns a drive gear."),
        ("A lever (12) and the pins (14, 16) meet.", "A lever and the pins meet."),
        ("The arms 12a, 14 and 16′ bend, and the CPU 200 waits.", "The arms bend, and the CPU waits."),
        ("The assembly 36 and a seed 14 moved 20 places.", "The assembly and a seed moved 20 places."),
        ("In FIG. 3 the shaft 20 is 15 mm long.", "In FIG. 3 the shaft is 15 mm long."),
        ("As in claim 1 and FIGS. 2 and 3, filed in 2004, it runs at step 4.", None),
        ("The kit holds 12 screws, a gap 2.5 wide and a rod 30 cm long.", None),
        ("The tank contains 40% water and PEG 750 at about 20 to 30 bar.", None),
        (
            "A plutonium 239 rod, the nylon 66 and the caspase 3 sit in a tray 18.",
            "A plutonium 239 rod, the nylon 66 and the caspase 3 sit in a tray.",
        ),
        ("It has a Thunderbolt 4 port, the IL 2 and a tier 3 license.", None),
    ],
)
def test_remove_reference_numerals_keeps_other_numbers(text, expected):
    assert remove_reference_numerals(text, f"The invention is a machine. {text}") == (expected or text)


def test_remove_reference_numerals_ignores_papers():
    text = "We gave the interleukin 6 to mice."
    assert remove_reference_numerals(text, text) == text
