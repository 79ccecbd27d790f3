from dataclasses import replace

import numpy as np
import pytest

from dalsegno.analysis import heads
from dalsegno_training.fitting import rhythm, structure


def test_beat_and_downbeat_targets_peak_on_their_steps(example):
    targets = rhythm.step_targets(example)
    assert np.flatnonzero(targets[rhythm.BEAT] > 0.99).tolist() == list(range(0, 640, 20))
    assert np.flatnonzero(targets[rhythm.DOWNBEAT] > 0.99).tolist() == list(range(0, 640, 80))
    assert targets[rhythm.BEAT, 10::20].max() < 0.01


def test_the_tempo_target_is_the_class_of_the_true_tempo(example):
    index = round(rhythm.step_targets(example)[rhythm.TEMPO, 300])
    assert heads.TEMPO_CLASSES_BPM[index] == pytest.approx(60 * 22050 / 512 / 20, rel=0.03)


def test_free_time_teaches_that_there_is_no_pulse_and_nothing_about_beats(example):
    example.labels["pulse"][:16] = 0
    targets = rhythm.step_targets(example)
    rows = [rhythm.WEIGHT, rhythm.PULSE, rhythm.PULSE_WEIGHT]
    assert targets[rows, 100].tolist() == [0, 0, 1]
    assert targets[rows, 500].tolist() == [1, 1, 1]


@pytest.mark.parametrize("beats_to_the_pulse", [1, 2])
def test_boundaries_and_labels_land_on_the_pulses_at_any_metrical_level(
    example, beats_to_the_pulse
):
    targets = structure.pulse_targets(
        replace(example, edges_s=example.edges_s[::beats_to_the_pulse])
    )
    beats = np.arange(0, 32, beats_to_the_pulse)
    assert beats[targets[:, heads.DOWNBEAT] == 1].tolist() == list(range(0, 32, 4))
    assert beats[targets[:, heads.PHRASE] == 1].tolist() == [0, 8, 16, 24]
    assert beats[targets[:, heads.SECTION] == 1].tolist() == [0, 16]
    assert targets[:, structure.SECTION_LABEL].tolist() == (beats // 16).tolist()


def test_pulses_that_miss_the_beats_teach_nothing_about_bars(example):
    weight = 3 + heads.DOWNBEAT
    astray = replace(example, edges_s=example.edges_s + 0.2)
    assert structure.pulse_targets(example)[:, weight].all()
    assert not structure.pulse_targets(astray)[:, weight].any()
