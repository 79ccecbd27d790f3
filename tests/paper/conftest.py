import pytest
import torch

from dalsegno_training.paper.network import PaperNetwork


@pytest.fixture(scope="session")
def network() -> PaperNetwork:
    """Random weights with a long memory, so that a leak from one track to the next would show."""
    torch.manual_seed(0)
    network = PaperNetwork().eval()
    with torch.no_grad():
        for name, bias in network.lstm.named_parameters():
            if name.startswith("bias_hh"):
                bias[128:256] += 3
        network.head.weight *= 5
    return network
