"""Renders a corpus into a cache of examples. A run that is stopped carries on where it was."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import TypeVar

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from dalsegno.analysis.features import RATE, extract
from dalsegno.errors import CorpusError
from dalsegno_training.corpus.examples import make_example
from dalsegno_training.corpus.pieces import Piece, read_set
from dalsegno_training.corpus.takes import perform

# How often each set is drawn. Band arrangements are the nearest to game music with sections.
SET_SHARES = {
    "slms": 0.34,
    "lakh-markers": 0.12,
    "pop909": 0.26,
    "nottingham": 0.08,
    "modules": 0.13,
    "midi": 0.07,
}

Work = TypeVar("Work")
Done = TypeVar("Done")


@dataclass(frozen=True)
class Job:
    piece: Piece
    soundfont: Path
    seed: int | None  # None plays the piece as written
    path: Path


def build_corpus(
    data: Path,
    cache: Path,
    soundfonts: Sequence[Path],
    *,
    takes: int,
    tuning_takes: int,
    midi: Path | None = None,
    as_written: Sequence[str] = (),
    first_seed: int = 0,
    jobs: int | None = None,
) -> None:
    """Fills three folders of `cache`.

    `validation` gets each validation piece once, as written; `train` gets `takes` new versions of
    training pieces, and those of the sets `as_written` unchanged;
    `tuning` gets `tuning_takes` new versions of validation pieces.
    """
    for split in ("train", "validation", "tuning"):
        (cache / split).mkdir(parents=True, exist_ok=True)
    train, validation = _read_sets(data, "train", midi), _read_sets(data, "validation", None)
    planned = [
        *_written_jobs(validation, cache / "validation", soundfonts),
        *_written_jobs(
            {k: v for k, v in train.items() if k in as_written}, cache / "train", soundfonts
        ),
        *_version_jobs(train, cache / "train", soundfonts, first_seed, takes),
        *_version_jobs(validation, cache / "tuning", soundfonts, first_seed, tuning_takes),
    ]
    run_jobs(_render, [job for job in planned if not job.path.exists()], jobs)


def run_jobs(function: Callable[[Work], Done], work: list[Work], jobs: int | None) -> list[Done]:
    with ProcessPoolExecutor(jobs, get_context("spawn"), threadpool_limits, (1,)) as pool:
        return list(tqdm(pool.map(function, work), total=len(work), unit="take", disable=None))


def _read_sets(data: Path, split: str, midi: Path | None) -> dict[str, list[Piece]]:
    sets = {name: read_set(data / name, split) for name in SET_SHARES if (data / name).is_dir()}
    if midi is not None:
        sets["midi"] = [
            Piece("midi", path.stem, [path], {}) for path in sorted(midi.rglob("*.mid"))
        ]
    sets = {name: pieces for name, pieces in sets.items() if pieces}
    if not sets:
        raise CorpusError(f"{data}: no {split} pieces in any of {', '.join(SET_SHARES)}.")
    return sets


def _written_jobs(
    sets: dict[str, list[Piece]], folder: Path, soundfonts: Sequence[Path]
) -> Iterator[Job]:
    for name, pieces in sets.items():
        for index, piece in enumerate(pieces):
            path = folder / f"{name}.{piece.name}.npz"
            yield Job(piece, soundfonts[index % len(soundfonts)], None, path)


def _version_jobs(
    sets: dict[str, list[Piece]], folder: Path, soundfonts: Sequence[Path], first: int, count: int
) -> Iterator[Job]:
    shares = np.array([SET_SHARES[name] for name in sets])
    for seed in range(first, first + count):
        rng = np.random.default_rng([seed, 1])
        name = str(rng.choice(list(sets), p=shares / shares.sum()))
        piece = sets[name][rng.integers(len(sets[name]))]
        soundfont = soundfonts[int(rng.integers(len(soundfonts)))]
        yield Job(piece, soundfont, seed, folder / f"{name}.{piece.name}.{seed}.npz")


def _render(job: Job) -> None:
    rng = None if job.seed is None else np.random.default_rng(job.seed)
    take = perform(job.piece, job.soundfont, rng)
    if take is not None:
        blocks = np.array_split(take.samples[:, None], 1 + len(take.samples) // 65536)
        make_example(extract(blocks, RATE), take.labels, rng).save(job.path)
