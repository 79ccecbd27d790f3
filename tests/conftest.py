from pathlib import Path

import pytest
from hypothesis import settings

from dalsegno.demo import Piece, compose

settings.register_profile("seeded", derandomize=True, max_examples=100, deadline=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data_folder() -> Path:
    """The labelled music, which is not part of the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the labelled music in ../shared/data, next to the repository")
    return folder


@pytest.fixture(scope="session")
def piece() -> Piece:
    """The demo piece, with its true beats, bars and sections."""
    composed = compose()
    composed.samples.flags.writeable = False
    return composed
