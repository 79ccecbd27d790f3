"""Evidence as a network would give it if it were sure and right."""

import numpy as np
import pytest

from dalsegno.analysis import heads
from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.hearing import RhythmEvidence, StructureEvidence

SURE = 6.0


@pytest.fixture(scope="session")
def rhythm_of():
    def build(beats_s, duration_s, bars_s=(), free_s=(0, 0), silent_beats_s=()):
        """There is no pulse between the two times of `free_s`."""
        time_s = np.arange(int(duration_s * STEPS_PER_S)) / STEPS_PER_S

        def bells(events_s):
            steps = np.abs(time_s[:, None] - events_s).min(axis=1, initial=9) * STEPS_PER_S
            chances = 0.002 + 0.95 * np.exp(-0.5 * steps**2)
            return np.log(chances / (1 - chances))

        slow_s = time_s[:: heads.COARSE]
        pulse = np.where((slow_s >= free_s[0]) & (slow_s < free_s[1]), -SURE, SURE)
        bpm = np.interp(slow_s, beats_s, 60 / np.gradient(beats_s))
        tempo = -0.5 * (np.log(heads.TEMPO_CLASSES_BPM / bpm[:, None]) / 0.04) ** 2
        heard_s = np.setdiff1d(beats_s, silent_beats_s)
        return RhythmEvidence(bells(heard_s), bells(np.array(bars_s)), pulse, tempo.clip(-20))

    return build


@pytest.fixture(scope="session")
def structure_of():
    def build(pulses, bars=(), phrases=(), sections=(), views=None):
        """Pulses of half a second, all of them a theme. The events are given as pulses."""
        logits = np.full((pulses, heads.ROLE_COLUMNS.stop), -SURE)
        logits[list(bars), heads.DOWNBEAT] = SURE
        logits[list(phrases), heads.PHRASE] = SURE
        logits[list(sections), heads.SECTION] = SURE
        logits[:, heads.ROLE_COLUMNS.start + heads.ROLES.index("theme")] = 0
        views = np.zeros((pulses, sum(heads.VIEW_SIZES.values()))) if views is None else views
        return StructureEvidence(np.arange(pulses + 1) / 2, logits, views, np.zeros(pulses, int))

    return build
