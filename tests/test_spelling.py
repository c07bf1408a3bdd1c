"""Which texts are slips of which."""

import numpy as np
import pytest

from pyod_granular.rules.edits import Speller

WORDS = ["breakfast", "finished", "room 12", "C_all", "FuseA", "New York"]


@pytest.mark.parametrize(
    ("text", "word", "edits"),
    [
        ("breakfst", "breakfast", 1),
        ("braekfast", "breakfast", 1),
        ("finisshed", "finished", 1),
        ("fxnxshed", "finished", 2),
        (" new  york", "New York", 0),
    ],
)
def test_a_slip_is_matched(text, word, edits):
    slips = Speller().slips([text], WORDS)
    assert (WORDS[slips.words[0]], slips.edits[0]) == (word, edits)
    assert slips.accidents[0] < 0.1


@pytest.mark.parametrize("text", ["unfinished", "room 121", "I_all", "lunch", ""])
def test_another_word_or_code_is_not(text):
    slips = Speller().slips([text], WORDS)
    assert (slips.words[0], slips.accidents[0]) == (-1, 1)


def test_excluded_pairs_and_empty_lists():
    words = ["pallet", "pallets"]
    assert Speller().slips(words, words, np.eye(2, dtype=bool)).words.tolist() == [1, 0]
    assert Speller().slips(words, []).words.tolist() == [-1, -1]
    assert len(Speller().slips([], words).words) == 0
