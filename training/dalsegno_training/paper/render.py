"""Plays labelled MIDI into a folder of features. A run that is stopped carries on where it was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from dalsegno.errors import CorpusError
from dalsegno_training.corpus.build import run_jobs
from dalsegno_training.corpus.pieces import Piece, read_set
from dalsegno_training.corpus.score import read_score
from dalsegno_training.corpus.synth import play
from dalsegno_training.evaluation.measures import boundaries
from dalsegno_training.paper.features import extract
from dalsegno_training.paper.tracks import RATE, Part, Track
from dalsegno_training.paper.versions import Version


@dataclass(frozen=True)
class Source:
    """What fills one part of the folder."""

    part: Part
    set_names: Sequence[str]
    soundfonts: Sequence[Path]
    takes: int | None  # so many versions of training pieces; None for the part's own split as is


@dataclass(frozen=True)
class Job:
    piece: Piece
    version: Version
    soundfont: Path
    path: Path


def render_features(data: Path, folder: Path, sources: Sequence[Source], jobs: int | None) -> None:
    planned = [job for source in sources for job in plan(data, folder, source)]
    work = [job for job in planned if not job.path.exists()]
    if work:
        # librosa compiles for many seconds on first use and caches the result on disk. Doing
        # that once here saves every worker from doing it.
        extract(np.random.default_rng(0).standard_normal(4 * RATE, np.float32))
        run_jobs(render, work, jobs)


def plan(data: Path, folder: Path, source: Source) -> Iterator[Job]:
    """Every piece is taken once before any is taken again, and more takes extend fewer."""
    split = source.part if source.takes is None else "train"
    pieces = [piece for name in source.set_names for piece in read_set(data / name, split)]
    pieces = [piece for piece in pieces if piece.segments("section") or piece.segments("phrase")]
    if not pieces:
        raise CorpusError(f"{data}: no labelled {split} pieces in {', '.join(source.set_names)}.")
    order = np.random.default_rng(0).permutation(len(pieces))
    for take in range(len(pieces) if source.takes is None else source.takes):
        piece, rng = pieces[order[take % len(pieces)]], np.random.default_rng(take)
        version = Version() if source.takes is None else Version.draw(rng)
        soundfont = source.soundfonts[int(rng.integers(len(source.soundfonts)))]
        name = f"{piece.set_name}.{piece.name}.{take // len(pieces)}.npz"
        yield Job(piece, version, soundfont, folder / source.part / name)


def render(job: Job) -> None:
    """Writes nothing for a piece that plays as silence."""
    piece, speed = job.piece, job.version.speed
    written_s = piece.facts["duration"]
    notes, controls = job.version.apply(read_score(piece.files[0]))
    samples = play(notes, controls, job.soundfont, written_s / speed)
    if not samples.any():
        return
    with threadpool_limits(1):
        features = extract(samples)
    true_s = boundaries(piece.segments("section") or piece.segments("phrase"), written_s)
    job.path.parent.mkdir(parents=True, exist_ok=True)
    Track(piece.set_name, piece.name, features, true_s / speed, written_s / speed).save(job.path)
