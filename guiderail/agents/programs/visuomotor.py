"""The end-to-end network: from pictures and joint angles to velocities, with a memory."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor, nn

from guiderail.agents.nn.keypoints import KeypointFeatures
from guiderail.agents.nn.loop import train
from guiderail.agents.nn.policy import Loss, PolicyNetwork, truncated_losses
from guiderail.agents.nn.torch_settings import one_thread, seeded
from guiderail.agents.programs.laws import Motion
from guiderail.arrays import Array, Floats, take

_BATCH, _CHUNK = 384, 128  # steps in an update, and in one part of a saliency


class Visuomotor(nn.Module):
    """Convolutions find keypoints. With the joint angles and a clock, those feed a GRU."""

    def __init__(self, joints: int, outputs: int, hidden: int = 128) -> None:
        super().__init__()
        self._sizes = [hidden, joints, 1]
        self.policy = PolicyNetwork(
            KeypointFeatures(joints), outputs, [hidden], memory=hidden, cell="gru"
        )

    def forward(
        self, images: Tensor, angles: Tensor, state: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """Outputs for (batch, steps, ·) inputs, and the state that the next steps start from.

        A row of zeros in `state` starts an episode.
        """
        state = self.blank(len(angles)) if state is None else state
        hidden, last, age = state.split(self._sizes, dim=1)
        inputs = _inputs(images, angles, torch.where(age > 0, last, angles[:, 0]), age)
        outputs, hidden = self.policy.unroll(inputs, hidden)
        return outputs, torch.hstack([hidden, angles[:, -1], age + angles.shape[1]])

    def blank(self, batch_size: int) -> Tensor:
        return torch.zeros(batch_size, sum(self._sizes))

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
        """Each of the first three has an array per demonstration, and a row per step."""
        episodes = []
        for episode in zip(images, angles, targets, strict=True):
            seen, poses, wanted = map(torch.tensor, episode)
            inputs = _inputs(seen[None], poses.float()[None], poses.float()[:1], torch.zeros(1, 1))
            episodes.append((take(inputs, 0), wanted.float()))
        self.policy.encoder.adapt({"told": torch.cat([inputs["told"] for inputs, _ in episodes])})
        losses = truncated_losses(self.policy, episodes, loss, _BATCH, stretch)
        optimiser = torch.optim.AdamW(self.parameters(), rate, fused=True)
        train(optimiser, updates, lambda _: [next(losses)], progress, clip=1.0)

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


def _inputs(images: Tensor, angles: Tensor, last: Tensor, age: Tensor) -> dict[str, Tensor]:
    """For `KeypointFeatures`, of steps that follow the angles `last`, and `age` earlier steps."""
    before, ages = (
        torch.hstack([last[:, None], angles[:, :-1]]),
        age + torch.arange(angles.shape[1]),
    )
    return {"frames": images[:, :, None], "told": torch.dstack([before, angles, ages])}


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
