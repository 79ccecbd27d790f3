import numpy as np
import pytest

from dalsegno.analysis.features import RATE, STEPS_PER_S, extract
from dalsegno_training.corpus.pieces import Piece
from dalsegno_training.corpus.takes import perform


def test_a_piece_as_written_has_a_note_at_each_labelled_time(tune, soundfont, onsets_near):
    take = perform(tune, soundfont, None)
    beats_s = take.labels["time_s"]
    assert beats_s == pytest.approx(np.arange(32) / 2)
    assert onsets_near(take.samples, RATE, beats_s) == pytest.approx(beats_s, abs=0.015)


def test_new_versions_at_new_tempos_still_have_their_onsets_on_their_beats(tune, soundfont):
    offsets, lags, tempos = np.arange(-5, 6), [], set()
    for seed in range(10):
        take = perform(tune, soundfont, np.random.default_rng(seed))
        if take is None or not take.labels["pulse"].all():
            continue
        bands = extract([take.samples[:, None]], RATE).bands
        rises = np.maximum(0, bands[2:] - bands[:-2]).sum(axis=1)
        steps = np.round(take.labels["time_s"][1:-1] * STEPS_PER_S).astype(int) - 1
        lags.append(offsets[rises[steps[:, None] + offsets].mean(axis=0).argmax()])
        tempos.add(round(take.labels["time_s"][8] - take.labels["time_s"][0], 2))
    assert len(tempos) >= 5
    assert np.abs(lags).max() <= 2


def test_unlabelled_midi_gives_its_own_grid_and_says_nothing_of_form(tune, soundfont):
    labels = perform(Piece("midi", "tune", tune.files, {}), soundfont, None).labels
    assert labels["time_s"][labels["downbeat"] == 1][:8] == pytest.approx(np.arange(8) * 2)
    assert not labels["phrase_weight"].any()
    assert not labels["section_weight"].any()


def test_midi_played_in_with_no_click_gives_no_take(write_midi, soundfont):
    starts = np.cumsum(np.random.default_rng(0).uniform(0.3, 1, 60))
    path = write_midi([(start, start + 0.2, 60) for start in starts])
    assert perform(Piece("midi", "loose", [path], {}), soundfont, None) is None
