"""The end-to-end network: from pictures and joint angles to velocities, with a memory."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from guiderail.agents.nn.loop import train
from guiderail.agents.nn.normaliser import Normaliser
from guiderail.agents.nn.torch_settings import one_thread, seeded
from guiderail.agents.nn.vision import spatial_softmax
from guiderail.agents.programs.laws import Motion
from guiderail.arrays import Array, Floats

Loss: TypeAlias = Callable[[Tensor, Tensor], Tensor]
"""From the outputs and the targets of some steps, each (n, ·), to one number."""

_MAPS = 12
_BATCH, _CHUNK = 384, 128  # steps in an update, and images that are convolved at once
_TICK = 0.01  # of the clock, at each step


class Visuomotor(nn.Module):
    """Convolutions find keypoints. With the joint angles and a clock, those feed a GRU."""

    RENAMED = {"eye": "encoder", "mean": "normaliser.mean", "spread": "normaliser.spread"}

    def __init__(self, joints: int, outputs: int, hidden: int = 128) -> None:
        super().__init__()
        self.encoder = nn.Sequential(
            nn.Conv2d(3, 8, 4, stride=2, padding=1, padding_mode="replicate"),
            nn.ReLU(),
            nn.Conv2d(8, _MAPS, 4, stride=2, padding=1, padding_mode="replicate"),
        )
        self.memory = nn.GRU(2 * _MAPS + 2 * joints + 1, hidden, batch_first=True)
        self.head = nn.Sequential(
            nn.Linear(hidden + joints, hidden), nn.SiLU(), nn.Linear(hidden, outputs)
        )
        self.skip = nn.Linear(joints, outputs, bias=False)  # a proportional law's own term
        nn.init.zeros_(self.skip.weight)
        self.normaliser = Normaliser((joints,))

    def keypoints(self, images: Tensor) -> Tensor:
        """Where each feature is, (n, 2·maps), in images of (n, height, width, 3) from 0 to 255."""
        return spatial_softmax(self.encoder(images.permute(0, 3, 1, 2) / 32 - 4), 2)

    def forward(
        self, images: Tensor, angles: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Outputs for (batch, steps, ·) inputs, and the state that the next steps start from.

        A row of zeros in `state` starts an episode.
        """
        seen = torch.cat([self.keypoints(part) for part in images.flatten(0, 1).split(_CHUNK)])
        pose = self.normaliser(angles)
        state = self.blank(len(pose)) if state is None else state
        hidden, last, age = state.split([self.memory.hidden_size, pose.shape[2], 1], dim=1)
        last, ages = torch.where(age > 0, last, pose[:, 0]), age + 1 + torch.arange(pose.shape[1])
        clock = _TICK * ages[..., None] - 2
        moves = 5 * pose.diff(dim=1, prepend=last[:, None])  # scaled to about one
        inputs = torch.cat([seen.unflatten(0, pose.shape[:2]), pose, moves, clock], dim=2)
        memories, hidden = self.memory(inputs, hidden[None].contiguous())
        outputs = self.head(torch.cat([memories, pose], dim=2)) + self.skip(pose)
        return outputs, torch.hstack([hidden[0], pose[:, -1], ages[:, -1:]])

    def blank(self, batch_size: int) -> Tensor:
        return torch.zeros(batch_size, self.memory.hidden_size + self.skip.in_features + 1)

    def learn(
        self,
        images: Sequence[Array],
        angles: Sequence[Floats],
        targets: Sequence[Floats],
        loss: Loss = nn.functional.mse_loss,
        *,
        updates: int,
        rate: float = 5e-3,
        stretch: int = 48,
        progress: Callable[[float], None] = lambda _: None,
    ) -> None:
        """Each of the first three has an array per demonstration, and a row per step.

        Several demonstrations are played at once, a `stretch` of steps at a time. Each keeps its
        memory, but the gradient ends with the stretch.
        """
        every = torch.tensor(np.concatenate(angles))
        self.normaliser.set(every.mean(dim=0), every.std(dim=0).max())
        cut = [
            list(zip(*(torch.tensor(each).split(stretch) for each in episode), strict=True))
            for episode in zip(images, angles, targets, strict=True)
        ]
        count = min(max(_BATCH // stretch, 1), len(cut))
        lanes: list[list[tuple[Tensor, ...]]] = [[] for _ in range(count)]
        state = self.blank(len(lanes))

        def next_stretch(_: float) -> list[Tensor]:
            nonlocal state
            for number, lane in enumerate(lanes):
                if not lane:
                    lane += cut[int(torch.randint(len(cut), ()))]
                    state[number] = 0
            stretches = list(zip(*(lane.pop(0) for lane in lanes), strict=True))
            seen, poses, wanted = (pad_sequence(list(each), True) for each in stretches)
            real = pad_sequence([torch.ones(len(each), dtype=torch.bool) for each in stretches[0]])
            outputs, after = self(seen, poses.float(), state)
            state = after.detach().clone()
            return [loss(outputs[real.T], wanted[real.T].float())]

        optimiser = torch.optim.AdamW(self.parameters(), rate, fused=True)
        train(optimiser, updates, next_stretch, progress, clip=1.0)

    def saliency(self, images: Array, angles: Floats) -> Floats:
        """How much each pixel of an episode matters to the outputs, (steps, height, width).

        It is the gradient of their squares, times the pixel's difference from the median colour.
        """
        maps, state = [], None
        pictures, poses = torch.tensor(images)[None], torch.tensor(angles).float()[None]
        with one_thread():
            for seen, pose in zip(pictures.split(_CHUNK, 1), poses.split(_CHUNK, 1), strict=True):
                seen = seen.float().requires_grad_()
                outputs, state = self(seen, pose, state)
                [gradient] = torch.autograd.grad(outputs.square().sum(), seen)
                contrast = seen.detach() - seen.detach()[0, 0].flatten(0, 1).median(dim=0).values
                maps.append((gradient * contrast)[0].abs().sum(dim=3))
                state = state.detach()
        return torch.cat(maps).numpy()


def check_images(images: ArrayLike, steps: int | None = None) -> Array:
    pictures = np.asarray(images)
    if pictures.ndim != 4 or pictures.shape[3] != 3 or pictures.dtype != np.uint8:
        raise ValueError(
            f"images must be uint8, (steps, height, width, 3), got {pictures.dtype} of "
            f'{pictures.shape}; an environment gives them under obs_mode="pixels"'
        )
    if steps not in (None, len(pictures)):
        raise ValueError(f"there are {len(pictures)} images for {steps} steps")
    return pictures


def imitate(images: ArrayLike, motion: Motion, *, updates: int = 300, seed: int = 0) -> Visuomotor:
    """A network that predicts the velocities of one demonstration."""
    pictures, joints = check_images(images, len(motion)), motion.angles.shape[1]
    with seeded(seed):
        network = Visuomotor(joints, joints)
        network.learn([pictures], [motion.angles], [motion.velocities], updates=updates)
    return network
