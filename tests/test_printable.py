import pytest

from pyod_granular.utils.text import printable

SCOTLAND = "\U0001f3f4\U000e0067\U000e0062\U000e0073\U000e0063\U000e0074\U000e007f"


@pytest.mark.parametrize(
    "text",
    [
        "\U0001f469\u200d\U0001f4bb",
        "\u0645\u06cc\u200c\u0631\u0648\u0645",
        SCOTLAND,
        "1\u202f234,50\xa0€",
        "£\xa05",
    ],
)
def test_invisible_characters_that_are_spelling_stay(text):
    assert printable(f"{text}\n{text}") == f"{text}\\n{text}"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("a\u200db", "a\\u200db"),
        ("5\xa0", "5\\xa0"),
        ("a\xa0b", "a\\xa0b"),
        ("é\u200c", "é\\u200c"),
        ("é\u200d\u200dé", "é\\u200d\\u200dé"),
        ("a\U000e0067\x1b", "a\\U000e0067\\x1b"),
    ],
)
def test_other_invisible_characters_are_spelled_out(text, shown):
    assert printable(text) == shown
