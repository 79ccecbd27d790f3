"""Packs tracks of different lengths end to end into the lanes of rectangular batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Batch:
    """At least one step that belongs to no track follows each track, within its lane."""

    lanes: int
    lane_steps: int
    spans: dict[int, slice]  # by the track's index; steps are counted through the lanes in turn


def pack(lengths: Sequence[int], most_steps: int) -> Iterator[Batch]:
    """An LSTM's time goes by the length of the lanes, so they just hold the longest track.

    A batch exceeds `most_steps` only where one track does.
    """
    waiting = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    while waiting:
        lane_steps = lengths[waiting[0]] + 1
        used = [0] * max(1, min(len(waiting), most_steps // lane_steps))
        spans = {}
        for index in waiting:
            for lane, steps in enumerate(used):
                if steps + lengths[index] < lane_steps:
                    start = lane * lane_steps + steps
                    spans[index] = slice(start, start + lengths[index])
                    used[lane] += lengths[index] + 1
                    break
        yield Batch(sum(steps > 0 for steps in used), lane_steps, spans)
        waiting = [index for index in waiting if index not in spans]
