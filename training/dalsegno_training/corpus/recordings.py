"""Real recordings, model-labelled: what a model is sure of teaches the next one their sound.

A constant grid that holds for a minute is right even through the passages where the network
heard nothing, so the labels know more than the network that started them.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.random import Generator

from dalsegno.analysis.features import STEPS_PER_S, Features, extract
from dalsegno.analysis.heads import PHRASE, SECTION
from dalsegno.analysis.hearing import chance
from dalsegno.analysis.pipeline import Findings, find
from dalsegno.analysis.silence import trim
from dalsegno.arrays import nearest
from dalsegno.audio import open_audio
from dalsegno.errors import CorpusError
from dalsegno.fingerprint import file_sha256
from dalsegno.model import Model, load_model
from dalsegno.tracks import find_tracks
from dalsegno_training.corpus.build import run_jobs
from dalsegno_training.corpus.examples import Example, make_example
from dalsegno_training.corpus.labels import BeatLabels, unlabelled

# A grid is believed from this many beats, and its bars from this many of one length.
SURE_BEATS, SURE_BARS = 64, 16
ROUND_BPM = 0.1
# Model-labelled boundaries count for less than people's.
BOUNDARY_WEIGHT = 0.3
# Between these chances the model is unsure of a boundary, and the row is left out.
UNSURE = (0.15, 0.6)
LONGEST_STEPS = int(240 * STEPS_PER_S)


@dataclass(frozen=True)
class Job:
    audio: Path
    model: Path | None
    stem: Path  # the examples' path, less their number and suffix
    versions: int


def label_recordings(
    paths: Sequence[Path], cache: Path, model: Path | None, versions: int, jobs: int | None
) -> dict[Path, bool]:
    """Adds `versions` examples to the training folder for each file that has a sure grid.

    Says of each file whether it had one.
    """
    tracks, problems = find_tracks(paths, None)
    if problems:
        raise CorpusError("\n".join(problems.values()))
    files = [track.audio_path for track in tracks]
    (cache / "train").mkdir(parents=True, exist_ok=True)
    work = [
        Job(file, model, cache / "train" / f"recordings.{file_sha256(file)[:16]}", versions)
        for file in files
    ]
    return dict(zip(files, run_jobs(_label_file, work, jobs), strict=True))


def label_features(features: Features, model: Model) -> tuple[Features, BeatLabels] | None:
    """The music's first minutes and their labels; None where no grid is sure."""
    music = trim(features)
    if music is None:
        return None
    bands = music.bands[:LONGEST_STEPS]
    music = replace(music, bands=bands, duration_s=min(music.duration_s, len(bands) / STEPS_PER_S))
    labels = _sure_labels(find(music, model.rhythm, model.structure))
    if labels is None:
        return None
    return Features(0, music.duration_s, bands, np.ones(len(bands)), music.attacks), labels


def vary(features: Features, labels: BeatLabels, rng: Generator) -> Example:
    """The same music a little faster or slower."""
    speed = np.exp(rng.uniform(-0.15, 0.15))
    at = np.arange(0, len(features.bands) - 1, speed)
    step, part = at.astype(int), (at % 1).astype(np.float32)[:, None]
    bands = features.bands[step] * (1 - part) + features.bands[step + 1] * part
    labels = labels.copy()
    labels["time_s"] /= speed
    duration_s = len(bands) / STEPS_PER_S
    varied = replace(features, duration_s=duration_s, bands=bands, level=features.level[step])
    return make_example(varied, labels, rng)


def _label_file(job: Job) -> bool:
    with open_audio(job.audio) as audio:
        labelled = label_features(extract(audio.blocks, audio.sample_rate), load_model(job.model))
    if labelled is None:
        return False
    for version in range(job.versions):
        rng = np.random.default_rng([version, *job.audio.name.encode()])
        vary(*labelled, rng).save(Path(f"{job.stem}.{version}.npz"))
    return True


def _sure_labels(found: Findings) -> BeatLabels | None:
    beats_s = found.beats_s
    steady, regular = np.zeros((2, len(beats_s)), bool)
    for tempo in found.tempo:
        inside = (beats_s >= tempo.start_s) & (beats_s < tempo.end_s)
        # A composer's tempo is a round number. Two thirds of it, a common mistake, seldom is.
        is_round = abs(tempo.bpm * 2 - round(tempo.bpm * 2)) < ROUND_BPM
        steady |= inside & (tempo.exact and is_round and inside.sum() >= SURE_BEATS)
    for metre in found.metre:
        inside = (beats_s >= metre.start_s) & (beats_s < metre.end_s)
        regular |= inside & (inside.sum() >= SURE_BARS * metre.beats_per_bar)
    sure = steady & regular
    if sure.sum() < SURE_BEATS:
        return None
    labels = unlabelled(beats_s)
    labels["downbeat"] = np.isin(beats_s, found.bars_s)
    labels["rhythm_weight"] = sure
    pulses = nearest(found.structure.edges_s[:-1], beats_s)
    levels = (("phrase", PHRASE, found.phrases), ("section", SECTION, found.sections))
    for level, column, boundaries in levels:
        chances = chance(found.structure.logits[pulses, column])
        labels[level] = np.isin(pulses, boundaries.pulses)
        clear = np.where(labels[level], chances > UNSURE[1], chances < UNSURE[0])
        labels[f"{level}_weight"] = BOUNDARY_WEIGHT * sure * clear
    return labels
