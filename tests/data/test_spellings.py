"""Which spellings are one level, in a training file and among a model's levels."""

import unicodedata

import pytest

from gainwood.data.spellings import FOLDED_SOURCE, differ_in_case, folded, folded_character, merge_key

CHARACTERS = [chr(code) for code in (*range(0x3100), *range(0xFB00, 0x10000))]


def test_the_source_for_exports_folds_as_the_library_does():
    exported = eval(f"lambda text: {FOLDED_SOURCE}", {"normalize": unicodedata.normalize})
    texts = [f" A{character}  b" for character in CHARACTERS]
    assert list(map(exported, texts)) == list(map(folded, texts))


def test_a_character_folds_alone_as_it_does_in_a_text():
    alone = [" ".join(folded_character(character).split()) for character in CHARACTERS]
    assert alone == list(map(folded, CHARACTERS))


@pytest.mark.parametrize("other", ["Caf\u00e9  A", "Cafe\u0301 A", "Caf\u00e9 \uff21", "Caf\u00e9 A\u200b"])
def test_a_training_file_merges_spellings_that_look_the_same(other):
    assert merge_key(other, keep_case=True) == "Caf\u00e9 A"
    assert not differ_in_case(other, "Caf\u00e9 A")
    assert differ_in_case(other, "caf\u00e9 a")


def test_a_superscript_is_kept_apart_in_training_but_found_by_its_digit():
    assert merge_key("m²", keep_case=False) != merge_key("m2", keep_case=False)
    assert folded("m²") == folded("m2")


@pytest.mark.parametrize("mark", ["\u200b", "\ufeff"])
def test_a_mark_of_zero_width_is_ignored_in_prediction_as_in_training(mark):
    assert folded(f"a{mark}") == folded("a") == merge_key(f"a{mark}", keep_case=True)
