"""Pictures of maps, for judging by eye the music that nobody has labelled.

Each track gets a row. On the left are its sections and phrases, its spectrogram with the bar
lines along the top, and the boundary curves. On the right is its self-similarity, of harmony
above the diagonal and of timbre below, with the sections over it. A repeat is a stripe parallel
to the diagonal, and should start and end on the lines.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import soundfile
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from scipy import ndimage
from threadpoolctl import threadpool_limits
from tracks import choose_tracks

from dalsegno.analysis.features import MEL_BANDS, STEPS_PER_S, Features, extract
from dalsegno.analysis.pipeline import analyze_features
from dalsegno.analysis.result import Analysis, Phrase, Section
from dalsegno.arrays import Floats
from dalsegno.model import load_model

ROW_INCHES = (20, 4.4)
# About as many cells as the matrix has pixels.
MATRIX_CELLS = 500
# Similarity is averaged along diagonals for this long, which leaves the repeats.
STRIPE_S = 3.0


def main() -> None:
    options = parse_arguments()
    model = load_model(options.model)
    tracks = [
        track
        for path in options.paths
        for track in (choose_tracks(path, options.tracks) if path.is_dir() else [path])
    ]
    options.output.mkdir(parents=True, exist_ok=True)
    for first in range(0, len(tracks), options.per_sheet):
        sheet = tracks[first : first + options.per_sheet]
        figure = Figure((ROW_INCHES[0], ROW_INCHES[1] * len(sheet)), layout="constrained")
        for row, track in zip(
            figure.subfigures(len(sheet), squeeze=False).flat, sheet, strict=True
        ):
            samples, sample_rate = soundfile.read(track, dtype="float32", always_2d=True)
            features = extract([samples], sample_rate)
            draw_track(row, track.name, features, analyze_features(features, model))
        target = options.output / f"{first:03}-{sheet[0].stem}.png"
        figure.savefig(target, dpi=100)
        print(target)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files or folders")
    parser.add_argument("-o", "--output", type=Path, required=True, help="a folder for the PNGs")
    parser.add_argument("--tracks", type=int, help="how many of each folder; default: all")
    parser.add_argument("--per-sheet", type=int, default=1, help="tracks to a picture")
    parser.add_argument("--model", type=Path, help="a model's folder")
    return parser.parse_args()


def draw_track(row: SubFigure, name: str, features: Features, analysis: Analysis) -> None:
    axes = row.subplot_mosaic(
        [[panel, "matrix"] for panel in ("sections", "phrases", "spectrogram", "curves")],
        width_ratios=(3.8, 1),
        height_ratios=(1.3, 0.7, 5, 2),
    )
    axes["sections"].set_title(f"{name}: {describe_grid(analysis)}", loc="left", fontsize=10)
    draw_segments(axes["sections"], analysis.sections)
    draw_segments(axes["phrases"], analysis.phrases)
    draw_spectrogram(axes["spectrogram"], features, analysis)
    draw_curves(axes["curves"], analysis)
    draw_matrix(axes["matrix"], features, analysis)
    for panel in ("sections", "phrases", "spectrogram", "curves"):
        axes[panel].set(xlim=(0, features.duration_s), yticks=[])
        axes[panel].xaxis.set_visible(panel == "curves")


def describe_grid(analysis: Analysis) -> str:
    if not len(analysis.bars_s):
        return "no grid"
    tempos = [f"{span.bpm:.1f}{'' if span.exact else '~'}" for span in analysis.tempo]
    metres = [str(span.beats_per_bar) for span in analysis.metre]
    return f"{_first_few(tempos)} bpm; {_first_few(metres)} to the bar; {len(analysis.bars_s)} bars"


def draw_segments(axes: Axes, segments: Sequence[Phrase]) -> None:
    families = list(dict.fromkeys(segment.label.rstrip("'") for segment in segments))
    for segment in segments:
        colour = colormaps["Set3"](families.index(segment.label.rstrip("'")) % 12)
        axes.axvspan(segment.start_s, segment.end_s, facecolor=colour, edgecolor="black")
        text = segment.label
        if isinstance(segment, Section):
            text += f" {segment.confidence:.2f}\n{segment.role.split()[0]}"
        middle_s = (segment.start_s + segment.end_s) / 2
        axes.text(middle_s, 0.5, text, ha="center", va="center", fontsize=9, clip_on=True)


def draw_spectrogram(axes: Axes, features: Features, analysis: Analysis) -> None:
    extent = (0, features.duration_s, 0, 1)
    mel = features.bands[:, :MEL_BANDS].T
    axes.imshow(mel, origin="lower", aspect="auto", extent=extent, cmap="magma")
    axes.vlines(analysis.bars_s, 0.9, 1, color="cyan", linewidth=0.7)
    axes.vlines([each.start_s for each in analysis.phrases], 0, 1, "white", ":", linewidth=1)
    axes.vlines([each.start_s for each in analysis.sections], 0, 1, "white", linewidth=1.5)


def draw_curves(axes: Axes, analysis: Analysis) -> None:
    axes.fill_between(analysis.curve_s, analysis.phrase_curve, alpha=0.5, label="phrase")
    axes.plot(analysis.curve_s, analysis.section_curve, "C3", linewidth=1, label="section")
    axes.set_ylim(0, 1)
    axes.legend(loc="upper right", fontsize=7, framealpha=0.5)


def draw_matrix(axes: Axes, features: Features, analysis: Analysis) -> None:
    stride = -(-len(features.bands) // MATRIX_CELLS)
    bands = ndimage.uniform_filter1d(features.bands, stride, axis=0)[::stride]
    chroma = bands[:, MEL_BANDS:].reshape(len(bands), -1, 12).sum(axis=1)
    stripe = max(1, round(STRIPE_S * STEPS_PER_S / stride))
    harmony = similarity(chroma - chroma.mean(axis=1, keepdims=True), stripe)
    timbre = similarity(bands[:, :MEL_BANDS], stripe)
    extent = (0, features.duration_s, features.duration_s, 0)
    matrix = np.triu(harmony) + np.tril(timbre, -1)
    axes.imshow(matrix, extent=extent, cmap="gray_r", vmin=0, vmax=1)
    for section in analysis.sections[1:]:
        axes.axvline(section.start_s, color="red", linewidth=0.5)
        axes.axhline(section.start_s, color="red", linewidth=0.5)
    middles_s = [(section.start_s + section.end_s) / 2 for section in analysis.sections]
    axes.set_yticks(middles_s, [section.label for section in analysis.sections], fontsize=8)


def similarity(view: Floats, stripe: int) -> Floats:
    """Computed here, apart from what the networks see, so that it is a second opinion."""
    view = view - view.mean(axis=0)
    view /= np.linalg.norm(view, axis=1, keepdims=True) + 1e-9
    return np.asarray(ndimage.convolve(view @ view.T, np.eye(stripe) / stripe))


def _first_few(values: Sequence[str]) -> str:
    return ", ".join(values[:8]) + (f" and {len(values) - 8} more" if len(values) > 8 else "")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
