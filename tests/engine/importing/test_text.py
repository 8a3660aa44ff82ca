"""Bytes become the text that was saved, or are refused by the file's name. They are never garbled."""

import bz2
import gzip
import lzma

import pytest

from macau_explorer.engine.errors import UserError
from macau_explorer.engine.importing import limits, text
from macau_explorer.engine.importing.options import Source
from tests.lab import LISTS, text_of

SAMPLE_BYTES = 4 * 2**20
ROW = "drug,line,1.5\n"


@pytest.fixture
def read(lab):
    def read(content, name="ours.csv"):
        source = Source(lab.file(content, name), name)
        return "".join(text.lines(source, text.encoding_of(source), lambda _: None))

    return read


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("name", ["PI3Kα", "IKKβ", "PKCδ", "Müller", "5 µM"])
def test_a_small_table_keeps_its_letters(read, name, encoding):
    table = f"drug,targets\r\nA,EGFR\r\nB,{name}"
    assert read(table.encode(encoding)) == table


@pytest.mark.parametrize("name", ["5 µM", "José", "“A” – B"])
def test_so_does_one_from_windows(read, name):
    assert read(f"drug,targets\nB,{name}".encode("cp1252")) == f"drug,targets\nB,{name}"


def test_a_greek_letter_and_its_name_are_one_target(lab):
    lists = LISTS.assign(targets=["PI3Kα", "PI3Kalpha", "EGFR"] * 4)
    assert lab.screen({"targets": text_of(lists)}).data.targets.sum().to_dict() == {"EGFR": 4, "PI3Kalpha": 8}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("shift", [0, 1])
def test_a_character_that_the_sample_cuts_in_two_is_read_whole(read, encoding, shift):
    table = "x" * shift + "α,α,\n" * (SAMPLE_BYTES // 14) + "α" * (SAMPLE_BYTES // 2)
    assert read(table.encode(encoding)) == table


def test_a_late_accent_is_read_in_utf_8_and_refused_in_windows_1252(read):
    table = ROW * (SAMPLE_BYTES // len(ROW) + 1) + "José,line,2\n"
    assert read(table.encode()) == table
    with pytest.raises(UserError, match=r"ours\.csv is not in one text encoding"):
        read(table.encode("cp1252"))


@pytest.mark.parametrize(
    "content",
    [
        "薬,標的\n阻害剤、一,ＥＧＦＲ\n".encode("shift_jis"),
        ROW.encode("utf-16-le"),
        b"\xef\xbb\xbfJos\xe9,1\n",
    ],
    ids=["Shift JIS", "UTF-16 with no mark", "a false mark"],
)
def test_other_encodings_are_not_guessed(read, content):
    with pytest.raises(UserError, match=r"ours\.csv is not .*encoding"):
        read(content)


def test_a_stray_zero_byte_is_no_reason_to_refuse(read):
    assert read(b"drug,targets\nA\0,EGFR\n") == "drug,targets\nA\0,EGFR\n"


def test_the_content_says_whether_a_file_is_packed(read):
    assert read(ROW.encode(), "ours.csv.gz") == read(gzip.compress(ROW.encode()), "ours.csv") == ROW


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress], ids=["gzip", "bzip2", "xz"])
def test_a_damaged_packed_file_is_named(read, pack):
    packed = pack(text_of(LISTS).encode())
    for content in (packed[:-12], packed[:20] + b"\xff" * 20 + packed[40:]):
        with pytest.raises(UserError, match=r"ours\.csv is damaged or cut short"):
            read(content)


def test_a_file_that_unpacks_too_far_is_refused_before_its_end(read, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 5_000_000)
    # Reaching the end would show it to be cut short.
    with pytest.raises(UserError, match="unpacked, has more than 5,000,000 bytes"):
        read(gzip.compress(ROW.encode() * 1_000_000)[:-12])


def test_an_endless_line_is_refused(read):
    with pytest.raises(UserError, match="characters in a line"):
        read(gzip.compress(b"x" * (limits.LINE_CHARACTERS + 1)))
