"""Whether the same music, delivered another way, gets the same map. Needs Linux and ffmpeg.

Each track is changed by ffmpeg, analysed, and scored against the analysis of the original by the
measures of `dalsegno evaluate`. Added silence is taken off the times first. Two maps that both
have no beats agree about beats. The form is the sections' labels in order, primes included.
"""

import argparse
import math
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import soundfile
from tables import print_hardware, print_table
from threadpoolctl import threadpool_limits
from tqdm import tqdm
from tracks import choose_tracks, transcode

from dalsegno.analysis.pipeline import analyze_blocks
from dalsegno.analysis.result import Analysis
from dalsegno.model import load_model
from dalsegno_training.corpus.pieces import Segment
from dalsegno_training.evaluation import measures
from dalsegno_training.evaluation.scores import LEVELS, Scores, found_at, summarise


class Change(NamedTuple):
    suffix: str
    ffmpeg_options: str
    delay_s: float = 0.0


CHANGES = {
    "-20 dB, 16 bits": Change(".wav", "-af volume=-20dB"),
    "22.05 kHz": Change(".wav", "-ar 22050"),
    "48 kHz": Change(".wav", "-ar 48000"),
    "96 kHz": Change(".wav", "-ar 96000"),
    "MP3, 128 kbit/s": Change(".mp3", "-c:a libmp3lame -b:a 128k"),
    "Opus, 96 kbit/s": Change(".opus", "-c:a libopus -b:a 96k"),
    "Vorbis, quality 2": Change(".ogg", "-c:a libvorbis -q:a 2"),
    "0.3 s of silence first": Change(".wav", "-af adelay=300:all=1", delay_s=0.3),
}
COLUMNS = ("beat F", "bar F", "section F", "phrase F", "label F", "same form")
WINDOW_S = 0.5
# Anything shorter is a stinger, whose one section would agree with itself.
SHORTEST_S = 30


def main() -> None:
    options = parse_arguments()
    model = load_model(options.model)

    def analyze(path: Path) -> Analysis:
        samples, sample_rate = soundfile.read(path, dtype="float32", always_2d=True)
        with threadpool_limits(1):
            return analyze_blocks([samples], sample_rate, model)

    tracks = choose_tracks(options.folder, options.tracks, SHORTEST_S)
    scores: dict[str, list[Scores]] = {name: [] for name in CHANGES}
    differences = []
    for track in tqdm(tracks, unit="track", leave=False, disable=None):
        original = analyze(track)
        for name, change in CHANGES.items():
            with TemporaryDirectory() as scratch:
                # Straight from Vorbis, ffmpeg carries over timestamps that Opus forbids.
                bounce = transcode([track], ["-c:a", "pcm_f32le"], Path(scratch) / "bounce.wav")
                target = Path(scratch) / f"changed{change.suffix}"
                changed = analyze(transcode([bounce], change.ffmpeg_options.split(), target))
            scores[name].append(agreement(original, changed, change.delay_s))
            if form(changed) != form(original):
                differences.append((track.name, name, form(original), form(changed)))

    scores["all"] = [each for of_change in scores.values() for each in of_change]
    print_hardware()
    print_table(
        f"Agreement with the original's map, mean of {len(tracks)} tracks",
        ("change", *COLUMNS),
        [(name, *map(summarise(each).get, COLUMNS)) for name, each in scores.items()],
    )
    if options.differences:
        print_table("Forms that differ", ("track", "change", "original", "changed"), differences)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="a soundtrack")
    parser.add_argument("--tracks", type=int, default=20, help="how many of its tracks")
    parser.add_argument("--model", type=Path, help="a model's folder")
    parser.add_argument("--differences", action="store_true", help="list the forms that differ")
    return parser.parse_args()


def agreement(original: Analysis, changed: Analysis, delay_s: float) -> Scores:
    scores = {"same form": float(form(original) == form(changed))}
    for name, before_s, after_s in (
        ("beat F", original.beats_s, changed.beats_s),
        ("bar F", original.bars_s, changed.bars_s),
    ):
        scores[name] = measures.boundary_f(before_s, after_s - delay_s, measures.BEAT_WINDOW_S)
    for level in LEVELS:
        before = measures.as_segments(found_at(level, original))
        after = [
            Segment(phrase.start_s - delay_s, phrase.end_s - delay_s, phrase.label)
            for phrase in found_at(level, changed)
        ]
        edges_s = (measures.boundaries(side, before[-1].end_s) for side in (before, after))
        scores[f"{level} F"] = measures.boundary_f(*edges_s, WINDOW_S)
        if level == "section":
            scores["label F"] = measures.pairwise_f(before, after)
    return {name: value for name, value in scores.items() if not math.isnan(value)}


def form(analysis: Analysis) -> str:
    return " ".join(section.label for section in analysis.sections)


if __name__ == "__main__":
    main()
