"""The shipped model on validation music, which guards against a change that quietly harms it."""

import numpy as np

import dalsegno
from dalsegno_training.corpus.modules import MODULE_RATE, render_module
from dalsegno_training.corpus.pieces import read_set


def test_the_patterns_of_game_modules_start_on_bar_lines(data_folder):
    met = []
    for piece in read_set(data_folder / "modules", "validation")[::2]:
        bars = np.array(dalsegno.analyze(render_module(piece.files[0]), MODULE_RATE).bars)
        starts = np.array([start_s for start_s, *_ in piece.facts["orders"]]) * MODULE_RATE
        met.append(np.mean(np.abs(starts[:, None] - bars).min(axis=1) < 0.03 * MODULE_RATE))
        assert len(bars) <= 16 * len(starts)
    assert np.mean(met) >= 0.85
