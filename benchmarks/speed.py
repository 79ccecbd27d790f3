"""How fast maps are made, and in how much memory. Needs Linux, ffmpeg and an idle machine.

The inputs are the first 3 minutes of tracks in FOLDER as 44.1 kHz stereo Ogg Vorbis at quality 4,
the first 10 s of the same, and an hour of those excerpts end to end. The parts are:

  cpu      CPU time of `dalsegno.analyze(path)` on one core, decoding included and warm-up left
           out, against the yardstick: `soundfile.read` of the same file, timed in turn with it.
  process  Wall time of the whole `dalsegno analyze` process, from a base install that pip has
           just made in a new environment, so that its first run is a user's first run.
  hour     CPU time per minute of the hour against that of the excerpts, and the peak memory of
           the process on each.
  folder   Wall time of all of FOLDER on every core, and of a second run with nothing to do.
"""

import argparse
import os
import subprocess
import sys
import time
import venv
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import platformdirs
import soundfile
from tables import print_hardware, print_table
from threadpoolctl import threadpool_limits
from tracks import choose_tracks, transcode

import dalsegno

PARTS = ("cpu", "process", "hour", "folder")
EXCERPT_S = 180
JINGLE_S = 10
HOUR_S = 3600
VORBIS = ("-ar", "44100", "-ac", "2", "-c:a", "libvorbis", "-q:a", "4")
BENCHMARKS = Path(__file__).resolve().parent
INSTALLED = Path(sys.executable).with_name("dalsegno")


@dataclass(frozen=True)
class CpuTime:
    decode_s: float
    analyze_s: float


@dataclass(frozen=True)
class ProcessCost:
    wall_s: float
    peak_mb: int


def main() -> None:
    options = parse_arguments()
    options.cache.mkdir(parents=True, exist_ok=True)
    tracks = choose_tracks(options.folder, options.tracks, EXCERPT_S)
    excerpts = [cut(track, EXCERPT_S, options.cache) for track in tracks]
    jingle = cut(tracks[0], JINGLE_S, options.cache)
    print_hardware()
    parts = options.part or PARTS
    if "cpu" in parts:
        report_cpu(excerpts, jingle, options.repeats)
    if "process" in parts:
        report_process(excerpts[0], options.repeats)
    if "hour" in parts:
        report_hour(excerpts, options.repeats)
    if "folder" in parts:
        report_folder(options.folder)
    if options.msaf_python:
        report_msaf(options.msaf_python, excerpts, jingle)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a soundtrack")
    parser.add_argument("--part", action="append", choices=PARTS, help="repeatable; default: all")
    parser.add_argument("--tracks", type=int, default=5, help="how many excerpts")
    parser.add_argument("--repeats", type=int, default=5, help="runs behind each median")
    parser.add_argument(
        "--cache",
        type=Path,
        default=platformdirs.user_cache_path("dalsegno") / "benchmarks",
        help="where the inputs are kept",
    )
    parser.add_argument("--msaf-python", type=Path, help="also time MSAF: see msaf_peer.py")
    return parser.parse_args()


def report_cpu(excerpts: Sequence[Path], jingle: Path, repeats: int) -> None:
    times = cpu_times([*excerpts, jingle], repeats)
    rows = [
        (path.stem, each.decode_s, each.analyze_s, each.analyze_s / each.decode_s)
        for path, each in zip([*excerpts, jingle], times, strict=True)
    ]
    medians = [median(column) for column in list(zip(*rows[:-1], strict=True))[1:]]
    print_table(
        f"CPU seconds on one core, median of {repeats}",
        ("file", "decoding alone", "whole map", "ratio"),
        [*rows[:-1], ("median, 3 minutes", *medians), rows[-1]],
    )


def report_process(excerpt: Path, repeats: int) -> None:
    with TemporaryDirectory() as environment:
        venv.create(environment, with_pip=True)
        scripts = Path(environment) / "bin"
        subprocess.run([scripts / "pip", "install", "--quiet", BENCHMARKS.parent], check=True)
        first, *later = (run_afresh(scripts / "dalsegno", excerpt) for _ in range(repeats + 1))
    print_table(
        f"`dalsegno analyze {excerpt.name}`, the whole process",
        ("run", "wall s"),
        [
            ("first after installing", first.wall_s),
            (f"later, median of {repeats}", median(run.wall_s for run in later)),
        ],
    )


def report_hour(excerpts: Sequence[Path], repeats: int) -> None:
    sources = list(islice(cycle(excerpts), HOUR_S // EXCERPT_S))
    join = ("-filter_complex", f"concat=n={len(sources)}:v=0:a=1", *VORBIS)
    target = excerpts[0].with_stem(f"hour-of-{len(excerpts)}-from-{excerpts[0].stem}")
    hour = transcode(sources, join, target)
    short_s = sum(each.analyze_s for each in cpu_times(excerpts, repeats)) / len(excerpts)
    long_s = cpu_times([hour], 1, warm_up=excerpts[0])[0].analyze_s
    rows = []
    for name, path, cpu_s, duration_s in (
        ("3 minutes", excerpts[0], short_s, EXCERPT_S),
        ("1 hour", hour, long_s, HOUR_S),
    ):
        process = run_afresh(INSTALLED, path)
        ratio = cpu_s / duration_s / (short_s / EXCERPT_S)
        rows.append((name, 60 * cpu_s / duration_s, ratio, process.wall_s, process.peak_mb))
    print_table(
        "A long file", ("audio", "CPU s per minute", "ratio", "process wall s", "peak MB"), rows
    )


def report_folder(folder: Path) -> None:
    durations_s = [soundfile.info(track).duration for track in choose_tracks(folder, None)]
    with TemporaryDirectory() as maps:
        rows = [(run, run_analyze(INSTALLED, folder, maps).wall_s) for run in ("first", "again")]
    print_table(
        f"{len(durations_s)} tracks, {sum(durations_s) / 60:.0f} minutes of music, on every core",
        ("run", "wall s"),
        rows,
    )


def report_msaf(python: Path, excerpts: Sequence[Path], jingle: Path) -> None:
    command = [python, BENCHMARKS / "msaf_peer.py", jingle, *excerpts]
    with one_core():
        printed = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    ours = cpu_times(excerpts, 1)
    print_table(
        "Against MSAF (structural features, 2D-FMC labels): CPU seconds on one core",
        ("file", "dalsegno", "MSAF", "ratio"),
        [
            (path.stem, each.analyze_s, float(theirs), float(theirs) / each.analyze_s)
            for path, each, theirs in zip(excerpts, ours, printed.split(), strict=True)
        ],
    )


def cut(track: Path, length_s: int, cache: Path) -> Path:
    target = cache / f"{track.stem}-{length_s}s.ogg"
    return transcode([track], ("-t", str(length_s), *VORBIS), target)


def cpu_times(paths: Sequence[Path], repeats: int, warm_up: Path | None = None) -> list[CpuTime]:
    # Apart from this process, which must stay small: a child's peak memory starts at its parent's.
    with one_core(), ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_time_in_turn, paths, repeats, warm_up or paths[0]).result()


def run_afresh(program: Path, audio: Path) -> ProcessCost:
    with TemporaryDirectory() as maps:
        return run_analyze(program, audio, maps)


def run_analyze(program: Path, audio: Path, maps: str) -> ProcessCost:
    started = time.perf_counter()
    process = subprocess.Popen([program, "analyze", audio, "-o", maps], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    wall_s = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise SystemExit(f"{audio}: dalsegno analyze failed, so its time means nothing.")
    return ProcessCost(wall_s, usage.ru_maxrss * 1024 // 10**6)


@contextmanager
def one_core() -> Iterator[None]:
    """Confines the processes that are started meanwhile."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _time_in_turn(paths: Sequence[Path], repeats: int, warm_up: Path) -> list[CpuTime]:
    def cpu_s(work: Callable[[Path], object], path: Path) -> float:
        started = time.process_time()
        work(path)
        return time.process_time() - started

    def decode(path: Path) -> object:
        return soundfile.read(path, dtype="float32")

    dalsegno.analyze(warm_up)
    times = []
    with threadpool_limits(1):
        for path in paths:
            runs = [(cpu_s(decode, path), cpu_s(dalsegno.analyze, path)) for _ in range(repeats)]
            times.append(CpuTime(*map(median, zip(*runs, strict=True))))
    return times


if __name__ == "__main__":
    main()
