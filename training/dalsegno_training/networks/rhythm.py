"""The rhythm network: beats, downbeats, tempo, and whether there is a beat at all."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from dalsegno.analysis.features import BANDS, MEL_BANDS, PITCH_BANDS
from dalsegno.analysis.heads import COARSE, TEMPO_CLASSES_BPM

FINE, WIDE, HIDDEN = 64, 128, 64
DILATIONS = (1, 2, 4, 8, 16, 32)
# Steps either side over which new notes are measured: long enough for a bowed attack.
NOTE_REACH = 3


def _layer(inputs: int, outputs: int, size: int, stride: int = 1, dilation: int = 1) -> nn.Module:
    padding = (dilation * (size - 1) + 1 - stride) // 2
    return nn.Sequential(
        nn.Conv1d(inputs, outputs, size, stride, padding, dilation, bias=False),
        nn.BatchNorm1d(outputs),
        nn.ReLU(),
    )


class RhythmNetwork(nn.Module):
    """Most of the work is done at half the step rate; a skip connection restores the timing."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = _layer(2 * BANDS + PITCH_BANDS, FINE, 1)
        self.down = _layer(FINE, WIDE, 4, stride=2)
        self.blocks = nn.ModuleList(_layer(WIDE, WIDE, 3, dilation=d) for d in DILATIONS)
        self.dropout = nn.Dropout(0.1)
        self.lstm = nn.LSTM(WIDE, HIDDEN, batch_first=True, bidirectional=True)
        self.up = nn.Linear(WIDE + 2 * HIDDEN, 2 * FINE)
        self.fine = nn.Conv1d(FINE, 2, 5, padding=2)
        self.coarse = nn.Sequential(
            _layer(WIDE + 2 * HIDDEN, WIDE, 3),
            _layer(WIDE, WIDE, 3, dilation=4),
            nn.Conv1d(WIDE, 1 + len(TEMPO_CLASSES_BPM), 1),
        )

    def forward(self, bands: Tensor) -> tuple[Tensor, Tensor]:
        """From (batch, steps, BANDS), with steps a multiple of COARSE, to logits.

        Beat and downbeat are (batch, 2, steps); pulse, then the tempo classes, are
        (batch, 1 + classes, steps / COARSE).
        """
        levels = bands.transpose(1, 2)
        padded = functional.pad(levels, (NOTE_REACH, NOTE_REACH))
        onsets = padded[:, :, NOTE_REACH + 1 : 1 - NOTE_REACH] - levels
        notes = padded[:, MEL_BANDS:, 2 * NOTE_REACH :] - padded[:, MEL_BANDS:, : -2 * NOTE_REACH]
        fine = self.stem(torch.cat([levels * 0.2, onsets * 2, notes], 1).relu())
        wide = self.down(fine)
        for block in self.blocks:
            wide = wide + self.dropout(block(wide))
        wide = wide.transpose(1, 2)
        context = self.dropout(torch.cat([wide, self.lstm(wide)[0]], 2))
        up = self.up(context).reshape(bands.shape[0], -1, FINE).transpose(1, 2)
        coarse = context.reshape(bands.shape[0], -1, COARSE // 2, WIDE + 2 * HIDDEN).mean(2)
        return self.fine((up + fine).relu()), self.coarse(coarse.transpose(1, 2))
