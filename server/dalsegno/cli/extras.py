"""Says what to install when a command needs more than the base install."""

from collections.abc import Iterator
from contextlib import contextmanager

from dalsegno.errors import DalsegnoError
from dalsegno.train_extra import install_hint

TRAIN_PACKAGES = frozenset(
    {"librosa", "mido", "mir_eval", "onnx", "platformdirs", "scipy", "torch"}
)


@contextmanager
def needs_train_extra() -> Iterator[None]:
    """Wrap the imports of a command that uses the `train` extra."""
    try:
        yield
    except ModuleNotFoundError as error:
        package = (error.name or "").partition(".")[0]
        if package not in TRAIN_PACKAGES:
            raise
        raise DalsegnoError(
            f"This command needs {package}, which comes with the train extra. {install_hint()}"
        ) from error
