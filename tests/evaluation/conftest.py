from pathlib import Path

import numpy as np
import pytest

from dalsegno.analysis.result import Analysis, Section
from dalsegno_training.corpus.pieces import Piece


@pytest.fixture
def piece_with():
    def make(name="piece", files=(Path("piece.mid"),), **facts):
        return Piece("set", name, list(files), facts)

    return make


@pytest.fixture
def analysis_with():
    """Segments are (start, end, label) or (start, end, label, confidence)."""

    def segments(rows):
        return [Section(*(*row, 1.0)[:4], role="main theme") for row in rows]

    def make(sections=((0, 60, "A"),), phrases=None, beats=(), bars=()):
        return Analysis(
            frames=round(sections[-1][1] * 44100),
            beats_s=np.array(beats, float),
            bars_s=np.array(bars, float),
            tempo=[],
            metre=[],
            phrases=segments(phrases or sections),
            sections=segments(sections),
            curve_s=np.zeros(0),
            phrase_curve=np.zeros(0),
            section_curve=np.zeros(0),
        )

    return make
