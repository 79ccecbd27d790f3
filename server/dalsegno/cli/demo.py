"""`dalsegno demo`."""

from pathlib import Path

import click

from dalsegno.batch import BatchOptions
from dalsegno.cli.analyze import require_folder_name, run_batch
from dalsegno.cli.threads import use_one_thread


@click.command()
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, path_type=Path),
    callback=require_folder_name,
    default="dalsegno-demo",
    show_default=True,
    metavar="DIR",
    help="Where the piece and its map go.",
)
def demo(output: Path) -> None:
    """Synthesise a short piece and make its map."""
    use_one_thread()
    from dalsegno.demo import write_demo

    run_batch([write_demo(output)], None, BatchOptions())
