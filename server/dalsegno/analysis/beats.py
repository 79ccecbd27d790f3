"""Follows the beat through a track."""

from dataclasses import dataclass

import numpy as np

from dalsegno.analysis.features import STEPS_PER_S
from dalsegno.analysis.hearing import RhythmEvidence, chance, peak_near
from dalsegno.analysis.tempo import beat_periods
from dalsegno.arrays import Floats, Ints

# The cost of a beat that is off the tempo. Higher rides out syncopation; lower follows rubato.
TIGHTNESS = 30.0
SHORTEST, LONGEST = 0.6, 1.6


@dataclass(frozen=True)
class TrackedBeats:
    """Beats from end to end, whether or not the music has any."""

    times_s: Floats
    curve: Floats  # (steps,): the network's chance of a beat

    def strength_at(self, times_s: Floats) -> Floats:
        """The chance of a beat within a step of each time."""
        return peak_near(self.curve, times_s)


def track_beats(evidence: RhythmEvidence) -> TrackedBeats:
    curve = chance(evidence.beat)
    steps = _chain(curve, beat_periods(evidence))
    # The peak's centre of mass places the beat between steps.
    offsets = np.arange(-2, 3)
    around = np.pad(curve, 2, "reflect")[steps[:, None] + offsets + 2] ** 2
    centres = steps + around @ offsets / (around.sum(axis=1) + 1e-9)
    return TrackedBeats(centres / STEPS_PER_S, curve)


def _chain(curve: Floats, periods: Floats) -> Ints:
    """The steps that best join strong peaks at the tempo's spacing (Ellis's dynamic programme).

    No beat follows another by less than the shortest gap, so that many steps are solved at once.
    """
    lead = int(periods.max() * LONGEST) + 1
    totals = np.concatenate([np.zeros(lead), curve])
    previous = np.empty(len(curve), int)
    changes = np.flatnonzero(np.diff(periods, prepend=0))
    for start, stop in zip(changes, [*changes[1:], len(curve)], strict=True):
        gaps = np.arange(int(periods[start] * SHORTEST), int(periods[start] * LONGEST) + 1)
        costs = TIGHTNESS * np.log(gaps / periods[start]) ** 2
        block = int(gaps[0])
        reach = np.arange(block)[:, None] - gaps + lead
        for first in range(start, stop, block):
            last = min(first + block, stop)
            options = totals[reach[: last - first] + first] - costs
            totals[lead + first : lead + last] += options.max(axis=1)
            previous[first:last] = gaps[options.argmax(axis=1)]
    tail = max(0, len(curve) - int(periods[-1]) - 1)
    step = tail + int(totals[lead + tail :].argmax())
    steps = []
    while step >= 0:
        steps.append(step)
        step -= previous[step]
    return np.array(steps[::-1])
