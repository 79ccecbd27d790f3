"""The `dalsegno` command."""

import io
import sys
from typing import Any

import click

from dalsegno.cli.analyze import analyze
from dalsegno.cli.demo import demo
from dalsegno.cli.evaluate import evaluate
from dalsegno.cli.training import corpus, train
from dalsegno.errors import DalsegnoError
from dalsegno.version import __version__

# What shells report for a process that Ctrl-C ended.
INTERRUPTED_STATUS = 130


class _Commands(click.Group):
    """Users never see a traceback for their own mistake, or for Ctrl-C."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except DalsegnoError as error:
            raise click.ClickException(str(error)) from error
        except KeyboardInterrupt:
            click.echo("\nInterrupted. What was finished is kept.", err=True)
            ctx.exit(INTERRUPTED_STATUS)


@click.group(
    cls=_Commands,
    commands=[analyze, demo, evaluate, corpus, train],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, prog_name="dalsegno")
def main() -> None:
    """Find the bars, phrases and sections of game music and bake them into segment maps."""
    # A track's name may hold characters that the terminal's encoding lacks.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
