"""A take is one performance of a piece: audio at the features' rate, and its labels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import soxr
from numpy.random import Generator

from dalsegno.analysis.features import RATE
from dalsegno.arrays import Floats, nearest
from dalsegno_training.corpus import arrange, clicks, studio, timing
from dalsegno_training.corpus.labels import BeatLabels, label_piece, unlabelled
from dalsegno_training.corpus.modules import MODULE_RATE, label_module, render_module
from dalsegno_training.corpus.orchestrate import orchestrate
from dalsegno_training.corpus.pieces import Piece
from dalsegno_training.corpus.score import BEND, BEND_CENTRE, Score, read_score
from dalsegno_training.corpus.synth import play

LONGEST_S = 280.0
LONGEST_FREE_S = 80.0
FREE_TIME_SHARE = 0.08
FREE_INTRO_SHARE = 0.05
CLICKS_SHARE = 0.03
SHORT_LOOP_SHARE = 0.08
# Below this share of notes on its grid, a MIDI file was played in with no click.
ON_GRID_SHARE = 0.7


@dataclass(frozen=True)
class Take:
    samples: Floats
    labels: BeatLabels


def perform(piece: Piece, soundfont: Path, rng: Generator | None) -> Take | None:
    """The piece as written or, given `rng`, a new version. None where it gives no labels."""
    if rng is None:
        return _perform(piece, soundfont, None)
    # A stream of its own, so that these choices leave the rest of a seed's take as it is.
    draw = rng.spawn(1)[0].random()
    if draw < CLICKS_SHARE:
        return Take(*(clicks.metronome if rng.random() < 0.6 else clicks.rain)(rng))
    take = _perform(piece, soundfont, rng)
    return _short_loop(take, rng) if take and draw > 1 - SHORT_LOOP_SHARE else take


def _short_loop(take: Take, rng: Generator) -> Take | None:
    """A few bars cut on their bar lines, as a game's shortest loops are."""
    bars = np.flatnonzero(take.labels["downbeat"] * take.labels["pulse"])
    count = rng.choice([4, 4, 8])
    if len(bars) <= count:
        return None
    first = rng.integers(len(bars) - count)
    start_s, end_s = take.labels["time_s"][bars[[first, first + count]]]
    labels = take.labels[bars[first] : bars[first + count]].copy()
    labels["time_s"] -= start_s
    labels["role"] = -1
    return _cut(take.samples[int(start_s * RATE) : int(end_s * RATE)], labels)


def _perform(piece: Piece, soundfont: Path, rng: Generator | None) -> Take | None:
    if "orders" in piece.facts:
        return _perform_module(piece, rng)
    score = read_score(piece.files[0])
    labels = label_piece(piece) if "beats" in piece.facts else _label_grid(score)
    if labels is None:
        return None
    if rng is not None:
        return _perform_version(score, labels, soundfont, rng)
    duration_s = min(piece.facts.get("duration", LONGEST_S), 2 * LONGEST_S)
    return _cut(play(score.notes, score.controls, soundfont, duration_s), labels)


def _label_grid(score: Score) -> BeatLabels | None:
    if score.on_grid < ON_GRID_SHARE:
        return None
    labels = unlabelled(score.beats_s)
    labels["downbeat"][nearest(score.beats_s, score.downbeats_s)] = 1
    return labels


def _perform_module(piece: Piece, rng: Generator | None) -> Take | None:
    labels = label_module(piece)
    if labels is None:
        return None
    speed = float(np.exp(rng.uniform(-0.2, 0.2))) if rng else 1.0
    samples = soxr.resample(render_module(piece.files[0]), MODULE_RATE * speed, RATE, "LQ")
    samples = samples[: int(LONGEST_S * RATE)]
    labels["time_s"] /= speed
    return _cut(studio.produce(samples, rng) if rng else samples, labels)


def _perform_version(
    score: Score, written: BeatLabels, soundfont: Path, rng: Generator
) -> Take | None:
    plan, labels = arrange.rearrange(written, rng)
    if len(plan) < 16:
        return None
    free = rng.random() < FREE_TIME_SHARE
    if free or rng.random() < FREE_INTRO_SHARE:
        later_starts = np.flatnonzero(labels["section"][8:] == 1) + 8
        labels["pulse"][: None if free else min([*later_starts, 32])] = 0
    notes, controls = arrange.follow(score, written["time_s"], plan)
    if len(notes) == 0:
        return None
    notes = orchestrate(notes, labels, rng)

    beat_s = np.diff(written["time_s"])
    parts_s = timing.lay_out(labels, np.append(beat_s, beat_s[-1])[plan], rng)
    for column in (notes["start"], notes["end"], controls["start"]):
        column[:] = np.interp(column * timing.PARTS, np.arange(len(parts_s)), parts_s)
    labels["time_s"] = parts_s[: -1 : timing.PARTS]
    looseness_s = rng.choice([0, 0, 0.006, 0.012, 0.02])
    late_s = rng.normal(0, looseness_s, len(notes))
    notes["start"] += late_s
    notes["end"] += late_s - 0.005
    if rng.random() < 0.2:
        bends = controls["number"] == BEND
        detune = rng.integers(-BEND_CENTRE // 5, BEND_CENTRE // 5)
        controls["value"][bends] = np.clip(
            controls["value"][bends] + detune, 0, 2 * BEND_CENTRE - 1
        )

    tail_s = rng.choice([0, rng.uniform(0.5, 4)])
    duration_s = min(parts_s[-1] + tail_s, LONGEST_FREE_S if free else LONGEST_S)
    if free and rng.random() < 0.15:
        labels["section_weight"] = labels["phrase_weight"] = 0
        return _cut(studio.texture(int(duration_s * RATE), rng), labels)
    return _cut(studio.produce(play(notes, controls, soundfont, duration_s), rng), labels)


def _cut(samples: Floats, labels: BeatLabels) -> Take | None:
    labels = labels[labels["time_s"] < len(samples) / RATE]
    return Take(samples, labels) if len(labels) >= 12 and samples.any() else None
