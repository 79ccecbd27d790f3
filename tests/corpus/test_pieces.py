import pytest

from dalsegno.errors import CorpusError
from dalsegno_training.corpus.pieces import read_set


def test_a_set_gives_the_pieces_of_one_split_with_their_music_and_labels(data):
    [piece] = read_set(data / "slms", "validation")
    assert (piece.set_name, piece.files) == ("slms", [data / "slms" / "validation.mid"])
    assert piece.times("downbeats")[:3].tolist() == [0, 2, 4]
    assert piece.segments("section")[1] == (4, 8, "B")
    assert piece.segments("phrase") == []
    assert read_set(data / "slms", "test") == []


def test_a_piece_may_name_an_intro_and_a_loop(tmp_path):
    (tmp_path / "a.json").write_text('{"split": "test", "files": ["z.ogg", "b.ogg"]}')
    assert read_set(tmp_path, "test")[0].files == [tmp_path / "z.ogg", tmp_path / "b.ogg"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not a label file"),
        ("[]", "not a label file"),
        ("{}", "not a label file"),
        ('{"split": "test"}', "no music file"),
    ],
)
def test_a_label_file_that_cannot_be_used_is_named(tmp_path, text, cause):
    (tmp_path / "a.json").write_text(text)
    with pytest.raises(CorpusError, match=rf"a\.json: {cause}"):
        read_set(tmp_path, "test")


def test_a_missing_set_is_named(tmp_path):
    with pytest.raises(CorpusError, match="slms: no such folder"):
        read_set(tmp_path / "slms", "test")
