import pytest
import torch

from dalsegno.analysis.features import BANDS, MEL_BANDS
from dalsegno.analysis.heads import COARSE, ROLE_COLUMNS, TEMPO_CLASSES_BPM, VIEW_SIZES
from dalsegno.analysis.pulses import SLOTS
from dalsegno_training.networks.rhythm import RhythmNetwork
from dalsegno_training.networks.structure import StructureNetwork
from dalsegno_training.networks.views import FixedViews


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_the_rhythm_network_answers_for_each_step_of_each_track_on_its_own():
    network, bands = RhythmNetwork().eval(), 3 * torch.rand(2, 3 * COARSE, BANDS)
    fine, coarse = network(bands)
    assert fine.shape == (2, 2, 3 * COARSE)
    assert coarse.shape == (2, 1 + len(TEMPO_CLASSES_BPM), 3)
    torch.testing.assert_close(network(bands[1:]), (fine[1:], coarse[1:]))


@pytest.mark.parametrize("pulses", [1, 2, 40])
def test_the_structure_network_answers_for_each_pulse_of_each_track_on_its_own(pulses):
    network = StructureNetwork().eval()
    slots, pulse_s = 3 * torch.rand(2, pulses, SLOTS, BANDS), torch.rand(2, pulses)
    logits, views, _ = network(slots, pulse_s)
    assert logits.shape == (2, pulses, ROLE_COLUMNS.stop)
    assert views.shape == (2, pulses, sum(VIEW_SIZES.values()))
    torch.testing.assert_close(network(slots[1:], pulse_s[1:])[:2], (logits[1:], views[1:]))


def test_every_fixed_view_sees_a_repeat_as_alike_and_other_music_as_not():
    theme, other = 3 * torch.rand(2, 1, 32, SLOTS, BANDS)
    for view in FixedViews()(torch.cat([theme, other, theme], 1)):
        first, second, repeat = view[0].split(32)
        assert (first * repeat).sum(1).mean() > 0.85
        assert (first * second).sum(1).mean() < 0.2


def test_a_change_of_key_hides_a_repeat_from_chroma_but_not_from_intervals():
    pitches = torch.randint(20, 44, (1, 32, SLOTS, 3)) + MEL_BANDS
    slots = torch.zeros(1, 64, SLOTS, BANDS).scatter(3, torch.cat([pitches, pitches + 5], 1), 3.0)
    chroma, *_, intervals = (view[0].split(32) for view in FixedViews()(slots))
    assert (chroma[0] * chroma[1]).sum(1).mean() < 0.2
    assert (intervals[0] * intervals[1]).sum(1).mean() > 0.85
