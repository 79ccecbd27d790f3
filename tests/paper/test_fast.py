import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from dalsegno_training.paper.eager import run_eager
from dalsegno_training.paper.fast import FastRunner, Tuning
from dalsegno_training.paper.lanes import pack

RNG = np.random.default_rng(0)
TRACKS = [RNG.normal(size=(steps, 98)).astype(np.float16) for steps in (9, 40, 1, 17, 22, 40, 2)]


@pytest.mark.parametrize(("batch_steps", "chunk_steps"), [(1000, 16), (90, 41), (10, 64)])
def test_tracks_run_together_give_what_each_gives_alone(network, batch_steps, chunk_steps):
    runner = FastRunner(network, Tuning(batch_steps=batch_steps, chunk_steps=chunk_steps))
    for found, alone in zip(runner(TRACKS), run_eager(network, TRACKS), strict=True):
        np.testing.assert_allclose(found, alone, atol=2e-5)


@pytest.mark.parametrize("lstm_dtype", [torch.float32, torch.float16])
def test_half_precision_stays_close(network, lstm_dtype):
    tracks = [TRACKS[0], TRACKS[2], TRACKS[6]]
    runner = FastRunner(network, Tuning(torch.float16, lstm_dtype, chunk_steps=8))
    for found, alone in zip(runner(tracks), run_eager(network, tracks), strict=True):
        np.testing.assert_allclose(found, alone, atol=1e-2)


@given(st.lists(st.integers(1, 50), max_size=20), st.integers(1, 300))
def test_every_track_is_packed_once_with_a_gap_after_it(lengths, most_steps):
    packed = []
    for batch in pack(lengths, most_steps):
        assert batch.lanes == 1 or batch.lanes * batch.lane_steps <= most_steps
        uses = np.zeros(batch.lanes * batch.lane_steps)
        for index, span in batch.spans.items():
            assert span.stop - span.start == lengths[index]
            assert span.start // batch.lane_steps == span.stop // batch.lane_steps < batch.lanes
            uses[span.start : span.stop + 1] += 1
        assert uses.max() == 1
        packed += batch.spans
    assert sorted(packed) == list(range(len(lengths)))


def test_short_tracks_share_a_lane():
    assert [(batch.lanes, batch.lane_steps) for batch in pack([4, 10, 5], 100)] == [(2, 11)]
