import pytest

from steersum.documents.language import is_english

FRENCH = "Le four chauffe les briques pendant une heure, et la fumée sort par le toit. "


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Kilns crack.",
        "TNF-α, IL-1β, IFN-γ, NF-κB",
        "De novo van der Waals fits by Müller et al.",
        "we fit @xmath3 to the data of @xcite , see fig . 2 .",
        "DAS, MIT and LOS sensors",
        FRENCH + "The kiln heats the bricks for an hour. " * 20,
    ],
)
def test_is_english_accepts_short_and_technical_text(text):
    assert is_english(text)


@pytest.mark.parametrize(
    "text",
    [
        FRENCH,
        "Der Ofen erhitzt die Ziegel, und der Rauch zieht durch das Dach ab.",
        "El horno calienta los ladrillos durante una hora y el humo sale por el techo.",
        "Печь нагревает кирпичи.",
        "Печь нагревает кирпичи.".encode("cp1251").decode("latin-1"),
        "窑炉把砖加热一小时。",
        "窑炉用 PID controller 和 thermocouple 把砖加热一个小时。",
    ],
)
def test_is_english_rejects_other_languages(text):
    assert not is_english(text)
