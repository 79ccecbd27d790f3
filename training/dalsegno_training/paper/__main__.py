"""`python -m dalsegno_training.paper features|train|score`.

Each command imports its own modules, so that rendering needs no torch and training no librosa.
"""

import sys
from pathlib import Path

import click

from dalsegno.errors import DalsegnoError

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)
COUNT = click.IntRange(min=1)


@click.group(context_settings={"show_default": True})
def paper() -> None:
    """Luo and Reiss's CNN-BiLSTM, as published."""


@paper.command()
@click.argument("data", type=FOLDER)
@click.argument("folder", type=NEW_FOLDER)
@click.option("--soundfont", type=FILE, multiple=True, required=True, help="For training takes.")
@click.option("--test-soundfont", type=FILE, required=True, help="For validation and test.")
@click.option("--pretrain-set", multiple=True, default=("pop909", "nottingham", "lakh-markers"))
@click.option("--finetune-set", multiple=True, default=("slms",), help="Gives validation too.")
@click.option("--test-set", multiple=True, default=("slms", "game-midi"))
@click.option("--pretrain-takes", type=click.IntRange(min=0), default=240)
@click.option("--finetune-takes", type=COUNT, default=324)
@click.option("--jobs", type=COUNT, help="Worker processes; by default, one for each core.")
def features(
    data: Path,
    folder: Path,
    soundfont: tuple[Path, ...],
    test_soundfont: Path,
    pretrain_set: tuple[str, ...],
    finetune_set: tuple[str, ...],
    test_set: tuple[str, ...],
    pretrain_takes: int,
    finetune_takes: int,
    jobs: int | None,
) -> None:
    """Play the MIDI sets in DATA, and write their features to FOLDER."""
    from dalsegno_training.paper.render import Source, render_features

    sources = [
        Source("validation", finetune_set, [test_soundfont], None),
        Source("test", test_set, [test_soundfont], None),
        Source("finetune", finetune_set, soundfont, finetune_takes),
        Source("pretrain", pretrain_set, soundfont, pretrain_takes),
    ]
    render_features(data, folder, [source for source in sources if source.takes != 0], jobs)


@paper.command()
@click.argument("folder", type=FOLDER)
@click.argument("run", type=NEW_FOLDER)
@click.option("--pretrain-seconds", type=click.FloatRange(min=0), required=True, help="0 skips it.")
@click.option("--finetune-seconds", type=click.FloatRange(min=0), required=True)
@click.option("--learning-rate", type=click.FloatRange(min=0, min_open=True), default=0.01)
@click.option("--batch", type=COUNT, default=32, help="Crops in each update.")
@click.option("--crop-steps", type=COUNT, default=1024, help="There are 43 steps in a second.")
@click.option("--seed", type=click.IntRange(min=0), default=0)
def train(
    folder: Path,
    run: Path,
    pretrain_seconds: float,
    finetune_seconds: float,
    learning_rate: float,
    batch: int,
    crop_steps: int,
    seed: int,
) -> None:
    """Train on the features in FOLDER, and write pretrain.pt and finetune.pt to RUN."""
    from dalsegno_training.networks.store import best_device
    from dalsegno_training.paper import training

    training.train(
        folder,
        run,
        {"pretrain": pretrain_seconds, "finetune": finetune_seconds},
        training.Recipe(learning_rate, batch, crop_steps, seed),
        best_device(),
    )


@paper.command()
@click.argument("folder", type=FOLDER)
@click.argument("checkpoints", type=FILE, nargs=-1, required=True)
def score(folder: Path, checkpoints: tuple[Path, ...]) -> None:
    """Score each of CHECKPOINTS on the validation and test tracks in FOLDER."""
    from dalsegno_training.networks.store import best_device
    from dalsegno_training.paper.report import report

    for checkpoint in checkpoints:
        click.echo("\n".join(report(checkpoint, folder, best_device())) + "\n")


if __name__ == "__main__":
    try:
        paper()
    except DalsegnoError as error:
        sys.exit(f"Error: {error}")
