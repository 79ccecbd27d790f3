"""The structure network: convolutions over self-similarity, then two BiLSTMs, pulse by pulse."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from dalsegno.analysis.features import BANDS
from dalsegno.analysis.heads import ROLE_COLUMNS, VIEW_SIZES
from dalsegno.analysis.pulses import SLOTS
from dalsegno_training.networks.views import FixedViews, standardise, unit

COMPARED_VIEWS = 6
# Channels over pairs of pulses. Time goes with their square times the square of the length.
PAIR = 16
NEAR_LAGS = 32
HEADS, VALUE = 2, 32
SOUND, WIDE, HIDDEN = 96, 96, 64
DROPOUT = 0.25


def _along_time(inputs: int, size: int, dilation: int) -> nn.Module:
    padding = dilation * (size - 1) // 2
    return nn.Sequential(
        nn.Conv2d(inputs, PAIR, (size, 1), padding=(padding, 0), dilation=(dilation, 1)), nn.ReLU()
    )


class StructureNetwork(nn.Module):
    """Pairs are laid out by time and lag, wrapping round, so that a repeat runs down a column."""

    def __init__(self) -> None:
        super().__init__()
        self.fixed_views = FixedViews()
        self.slot = nn.Linear(BANDS, SOUND // SLOTS)
        self.sound = nn.Conv1d(SOUND, SOUND, 3, padding=1)
        self.learned_view = nn.Linear(SOUND, VIEW_SIZES["learned"])
        self.cues = nn.Linear(SOUND, 32)
        self.pairs = nn.Sequential(
            _along_time(COMPARED_VIEWS + 2, 3, 1), _along_time(PAIR, 3, 3), _along_time(PAIR, 5, 8)
        )
        self.near = nn.Linear(COMPARED_VIEWS * 2 * NEAR_LAGS, 48)
        self.repeats = nn.BatchNorm1d(2 * PAIR)
        self.merge = nn.Conv1d(32 + 48 + 2 * PAIR + 1, WIDE, 5, padding=2)
        self.first = nn.LSTM(WIDE, HIDDEN, batch_first=True, bidirectional=True)
        self.first_guess = nn.Linear(WIDE + 2 * HIDDEN, ROLE_COLUMNS.start)
        self.attention = nn.Conv2d(PAIR, HEADS, 1)
        self.values = nn.Linear(WIDE + 2 * HIDDEN, HEADS * VALUE)
        self.gather = nn.Linear(WIDE + 2 * HIDDEN + HEADS * VALUE, WIDE)
        self.second = nn.LSTM(WIDE, HIDDEN, batch_first=True, bidirectional=True)
        self.logits = nn.Linear(WIDE + 2 * HIDDEN, ROLE_COLUMNS.stop)
        theme_inputs = 2 * HIDDEN + HEADS * VALUE
        self.themes = nn.ModuleList(
            nn.Linear(theme_inputs, VIEW_SIZES[name]) for name in ("phrase theme", "section theme")
        )
        self.dropout = nn.Dropout(DROPOUT)
        # Whole tracks go without the direct cues at times, so that repetition alone must do.
        self.drop_cues = nn.Dropout1d(0.2)

    def forward(self, slots: Tensor, pulse_s: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """From (batch, pulses, SLOTS, BANDS) and the pulses' lengths (batch, pulses).

        Gives the logits, the views side by side, and the first BiLSTM's guess at the logits.
        """
        levels = standardise(slots.flatten(1, 2)).reshape(slots.shape)
        sound = self.dropout(self.slot(levels).relu().flatten(2))
        sound = self.sound(sound.transpose(1, 2)).transpose(1, 2).relu()
        views = [*self.fixed_views(slots), unit(self.learned_view(sound))]

        index = torch.arange(slots.shape[1], device=slots.device)
        lagged, near = self._compare(views, index)
        pairs = self.pairs(lagged)
        repeats = self.repeats(torch.cat([pairs.amax(3), pairs.mean(3)], 1).float()).transpose(1, 2)
        cues = self.drop_cues(self.cues(sound).flatten(1)[:, None]).reshape(slots.shape[0], -1, 32)
        tempo = (pulse_s.clamp(0.1, 2) * 2).log()[..., None]
        merged = torch.cat([cues, self.near(self.dropout(near)).relu(), repeats, tempo], 2)
        merged = self.merge(self.dropout(merged).transpose(1, 2)).transpose(1, 2).relu()
        first = self.dropout(torch.cat([merged, self.first(merged)[0]], 2))

        echoes = self._ask_repeats(pairs, first)
        gathered = self.gather(torch.cat([first, echoes], 2)).relu()
        context = self.second(gathered)[0]
        logits = self.logits(self.dropout(torch.cat([gathered, context], 2)))
        views += [unit(theme(torch.cat([context, echoes], 2))) for theme in self.themes]
        return logits, torch.cat(views, 2), self.first_guess(first)

    def _compare(self, views: list[Tensor], index: Tensor) -> tuple[Tensor, Tensor]:
        """Likeness by time and lag, with two planes that say where a pair is; and the near lags."""
        count = index.shape[0]
        ahead = (index[None] - index[:, None]).float()
        closeness = ahead.sign() / (1 + ahead.abs() / 8) - 3 * (ahead == 0)
        opening = (index == 0).float().expand_as(ahead)
        planes = [view @ view.transpose(1, 2) for view in views]
        planes += [plane.expand_as(planes[0]).to(planes[0].dtype) for plane in (closeness, opening)]
        lagged = _skew(torch.stack(planes, 1), 1)
        lags = torch.arange(1, NEAR_LAGS + 1, device=index.device)
        lags = torch.cat([lags, count * NEAR_LAGS - lags]) % count
        near = lagged.index_select(3, lags)[:, :COMPARED_VIEWS]
        return lagged, near.transpose(1, 2).flatten(2)

    def _ask_repeats(self, pairs: Tensor, first: Tensor) -> Tensor:
        """What the first BiLSTM made of the other places where the same music is heard."""
        weights = functional.softmax(_skew(self.attention(pairs) * 4, -1), 3)
        values: Tensor = (
            self.values(first).reshape(first.shape[0], -1, HEADS, VALUE).transpose(1, 2)
        )
        return (weights @ values).transpose(1, 2).flatten(2)


def _skew(square: Tensor, direction: int) -> Tensor:
    """Turns row `i` of each matrix left by `i` places (direction 1), or back again (-1).

    Reading a doubled matrix with rows one longer or shorter does this with plain copies.
    """
    batch, planes, count = square.shape[0], square.shape[1], square.shape[2]
    flat = torch.cat([square, square], 3).flatten(2)
    flat = torch.cat([flat, square[:, :, 0]], 2) if direction > 0 else flat[:, :, count:]
    return flat.reshape(batch, planes, count, -1)[..., :count]
