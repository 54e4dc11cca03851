"""From an encoder's features to outputs, through a memory if there is one."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, TypeAlias

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from guiderail.agents.nn.mlp import mlp
from guiderail.arrays import Tree, map_arrays, take

Loss: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""From the outputs and the targets of some steps, each (n, ·), to one number."""
Cell: TypeAlias = Literal["lstm", "gru"]
"""On a CPU, torch trains an LSTM several times as fast as a GRU."""


class PolicyNetwork(nn.Module):
    """An MLP on the `encoder`'s `features_dim` features.

    With `memory` units, the MLP reads those beside the encoder's `direct` slice of the features,
    and a linear law of that slice is added. A state is one row, and zero at an episode's start.
    """

    # fmt: off
    RENAMED = {
        "layers": "head", "deviation": "encoder.normaliser.spread",
        "mean": "encoder.normaliser.mean", "spread": "encoder.normaliser.spread",
        "eye": "encoder.convolutions", "0.eye": "encoder.convolutions", "0": "encoder", "1": "head",
    }
    # fmt: on

    def __init__(
        self,
        encoder: Any,
        outputs: int,
        hidden: Sequence[int],
        activation: type[nn.Module] = nn.SiLU,
        memory: int = 0,
        cell: Cell = "lstm",
    ) -> None:
        super().__init__()
        self.encoder, size = encoder, encoder.features_dim
        self.state_size = memory * (2 if cell == "lstm" else 1)
        if memory:
            self.memory = (nn.LSTM if cell == "lstm" else nn.GRU)(size, memory, batch_first=True)
            size = len(range(size)[encoder.direct])
        self.head = nn.Sequential(*mlp([memory + size, *hidden, outputs], activation))
        if memory:
            self.skip = nn.Linear(size, outputs, bias=False)
            nn.init.zeros_(self.skip.weight)

    def blank(self, batch_size: int) -> Tensor:
        return torch.zeros(batch_size, self.state_size)

    def forward(self, inputs: Tree, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The outputs for one step's inputs, (batch, ·), and the next step's state."""
        if self.state_size:
            outputs, state = self.unroll(take(inputs, (slice(None), None)), state)
            return outputs[:, 0], state
        outputs = self.head(self.encoder(inputs))
        return outputs, self.blank(len(outputs))

    def unroll(self, inputs: Tree, state: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """The same for several steps, (batch, steps, ·). It needs a memory."""
        batch = len(next(iter(inputs.values())) if isinstance(inputs, dict) else inputs)
        flat = self.encoder(map_arrays(lambda each: each.flatten(0, 1), inputs))
        features = flat.unflatten(0, (batch, -1))
        state = self.blank(batch) if state is None else state
        parts = [each.contiguous() for each in state[None].split(self.memory.hidden_size, dim=2)]
        memories, after = self.memory(features, parts if len(parts) > 1 else parts[0])
        direct = features[..., self.encoder.direct]
        outputs = self.head(torch.cat([memories, direct], dim=2)) + self.skip(direct)
        return outputs, torch.cat(after if len(parts) > 1 else [after], dim=2)[0]


def truncated_losses(
    network: PolicyNetwork,
    episodes: Sequence[tuple[Tree, Tensor]],
    loss: Loss,
    batch_size: int,
    stretch: int,
    jitter: Callable[[Tree], Tree] | None = None,
) -> Iterator[Tensor]:
    """Truncated backpropagation through time, without end, on episodes of inputs and targets.

    Several play at once, `batch_size` steps in all. Each keeps its memory, but the gradient ends
    with each `stretch` of steps.
    """
    count = min(max(batch_size // stretch, 1), len(episodes))
    lanes, state = [list[tuple[Tree, Tensor]]() for _ in range(count)], network.blank(count)
    while True:
        for number, lane in enumerate(lanes):
            if not lane:
                inputs, targets = episodes[int(torch.randint(len(episodes), ()))]
                cuts = (slice(at, at + stretch) for at in range(0, len(targets), stretch))
                lane += [(take(inputs, cut), targets[cut]) for cut in cuts]
                state[number] = 0
        seen, wanted = zip(*(lane.pop(0) for lane in lanes), strict=True)
        padded = map_arrays(lambda *each: pad_sequence(list(each), True), *seen)
        outputs, after = network.unroll(jitter(padded) if jitter else padded, state)
        real = torch.arange(outputs.shape[1]) < torch.tensor([len(w) for w in wanted])[:, None]
        state = after.detach().clone()
        yield loss(outputs[real], torch.cat(wanted))
