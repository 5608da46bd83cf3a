import chardet
import pytest

from orangecontrib.credal import ArffError, CredalWarning

from .samples import CLEAN, content

needs_new_chardet = pytest.mark.skipif(
    int(chardet.__version__.split(".")[0]) < 7, reason="this chardet lacks Central European pages"
)


@pytest.mark.parametrize(
    ("word", "encoding"),
    [
        ("café", "cp1252"),
        ("переменная_облачность", "cp1251"),
        pytest.param("mężczyzna", "cp1250", marks=needs_new_chardet),
    ],
)
def test_a_windows_code_page_is_read_and_the_guess_is_named(read, word, encoding):
    with pytest.warns(CredalWarning, match="not UTF-8") as caught:
        assert word in read(CLEAN.replace("café", word).encode(encoding)).domain[0].values
    guess = str(caught.pop(CredalWarning).message).split("read as ")[1].split(".")[0]
    assert word.encode(encoding).decode(guess) == word


@pytest.mark.parametrize("word", ["é", "mężczyzna", "色"])
def test_a_late_letter_in_utf_8_needs_no_guess(read, word):
    data = read("@attribute s string\n@data\n" + "plain\n" * 50_000 + word)
    assert data.metas[-1, 0] == word


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_with_no_mark_is_guessed_or_refused_by_name(read, encoding):
    with pytest.warns(CredalWarning, match="read as utf-16"):
        assert content(read(CLEAN.encode(encoding))) == content(read(CLEAN))
    # Without the é, these bytes are also valid UTF-8.
    with pytest.raises(ArffError, match="UTF-16 with no byte-order mark; save it as UTF-8"):
        read(CLEAN.replace("é", "e").encode(encoding))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_an_empty_file_has_no_data_line(read, encoding):
    with pytest.raises(ArffError, match="Line 1 "):
        read("".encode(encoding))


def test_utf_16_that_is_cut_inside_a_letter_is_refused(read):
    with pytest.raises(ArffError, match="save it as UTF-8"):
        read(CLEAN.encode("utf-16")[:-1])
