"""The bytes and lines of ARFF and .names files."""

import pytest

from gainwood.errors import GainwoodError
from gainwood.io.files import read_table


def test_only_a_comment_may_be_in_another_encoding(tmp_path, pair):
    names = pair("a, b.\nx: continuous.\n", "1, a\n").with_suffix(".names")
    names.write_bytes(b"a, b. | caf\xe9\nx: continuous.\n")
    assert read_table(names).values.tolist() == [[1, 0]]
    arff = tmp_path / "t.arff"
    arff.write_bytes(b"% caf\xe9\n@attribute s string % \xff\n@data\n'caf\xc3\xa9' % \xe9\n")
    assert read_table(arff)["s"].column.levels == ("café",)
    arff.write_bytes(arff.read_bytes() + b"'5% caf\xe9'\n")
    with pytest.raises(GainwoodError, match="line 5 is not UTF-8"):
        read_table(arff)


def test_long_words_and_unclosed_quotations_take_linear_time(tmp_path, pair):
    word = "a.b\\, " * 50_000 + "c"
    assert read_table(pair(f"{word}, b.\nx: continuous.\n", f"1, {word}\n")).values.tolist() == [[1, 0]]
    (tmp_path / "t.arff").write_text("@attribute s string\n@data\n'" + "\\'" * 200_000)
    with pytest.raises(GainwoodError, match="never closed"):
        read_table(tmp_path / "t.arff")
