import numpy as np
import pytest

from dalsegno.errors import CorpusError
from dalsegno_training.corpus.build import build_corpus
from dalsegno_training.corpus.examples import Example


def test_a_stopped_run_keeps_what_it_made_and_makes_the_rest_the_same(data, soundfont, tmp_path):
    def build():
        build_corpus(data, tmp_path, [soundfont], takes=3, tuning_takes=1, jobs=1)
        return {path: path.stat().st_mtime_ns for path in tmp_path.glob("*/*")}

    made = build()
    assert sorted(path.relative_to(tmp_path).as_posix() for path in made) == [
        *(f"train/slms.train.{seed}.npz" for seed in range(3)),
        "tuning/slms.validation.0.npz",
        "validation/slms.validation.npz",
    ]
    last = tmp_path / "train" / "slms.train.2.npz"
    before = Example.load(last)
    assert not np.array_equal(before.bands, Example.load(last.with_stem("slms.train.1")).bands)
    last.unlink()
    last.with_suffix(".partial").write_bytes(b"half a file")

    again = build()
    assert again.keys() == made.keys()
    assert [path for path in made if again[path] != made[path]] == [last]
    np.testing.assert_equal(vars(Example.load(last)), vars(before))


def test_a_folder_with_no_known_set_is_refused_with_the_names_of_the_sets(tmp_path):
    with pytest.raises(CorpusError, match=r"no train pieces in any of .*pop909"):
        build_corpus(tmp_path, tmp_path / "cache", [], takes=1, tuning_takes=0)
