"""Spatial-softmax keypoints (Levine et al., 2016), for a camera that sees the robot itself."""

import torch
from torch import Tensor, nn

from guiderail.agents.nn.normaliser import Normaliser
from guiderail.agents.nn.vision import spatial_softmax

_MAPS = 12
_CHUNK = 128  # images that are convolved at once
_TICK = 0.01  # of the clock, at each step


class KeypointFeatures(nn.Module):
    """Features: where each map peaks in each frame, the pose, the pose's change, and a clock.

    Inputs are "frames", (n, history, height, width, channels) from 0 to 255, and "told": the
    previous pose, the pose, and the steps since the episode began.
    """

    def __init__(self, joints: int, history: int = 1, channels: int = 3) -> None:
        super().__init__()
        self.convolutions = nn.Sequential(
            nn.Conv2d(channels, 8, 4, stride=2, padding=1, padding_mode="replicate"),
            nn.ReLU(),
            nn.Conv2d(8, _MAPS, 4, stride=2, padding=1, padding_mode="replicate"),
        )
        self.normaliser, self._joints = Normaliser((joints,)), joints
        self.direct = slice(2 * _MAPS * history, 2 * _MAPS * history + joints)
        self.features_dim = self.direct.stop + joints + 1

    def adapt(self, inputs: dict[str, Tensor]) -> None:
        """The pose's entries are alike, and share one scale."""
        if self._joints:
            poses = inputs["told"][:, self._joints : -1]
            self.normaliser.set(poses.mean(dim=0), poses.std(dim=0).max().clamp(min=1e-6))

    def locate(self, images: Tensor) -> Tensor:
        return spatial_softmax(self.convolutions(images.permute(0, 3, 1, 2) / 32 - 4), 2)

    def forward(self, inputs: dict[str, Tensor]) -> Tensor:
        frames, (*poses, age) = inputs["frames"], inputs["told"].split(2 * [self._joints] + [1], 1)
        seen = torch.cat([self.locate(part) for part in frames.flatten(0, 1).split(_CHUNK)])
        last, pose = map(self.normaliser, poses)
        moves = 5 * (pose - last)  # scaled to about one
        return torch.hstack([seen.reshape(len(frames), -1), pose, moves, _TICK * (age + 1) - 2])
