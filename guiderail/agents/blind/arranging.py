"""The blind script of the arranging tasks."""

from itertools import chain
from statistics import mode
from typing import NamedTuple

import numpy as np
from scipy.ndimage import binary_dilation, binary_fill_holes
from scipy.optimize import linear_sum_assignment

from guiderail.agents.blind.agent import Blind
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Demonstration, Training, Use
from guiderail.arrays import Array, Floats, Ids, Mask, Tree, take
from guiderail.envs.arrange.environment import DEPTH_STEP, NEAREST_DEPTH
from guiderail.envs.arrange.hand import NOTHING, Move

_FOCAL = 2.1  # picture heights, roughly: it only decides what counts as near
_NEAR = 0.135  # m from a put-down to the mask that it goes with. Idle ones are further from all
_GLANCES = 4  # at each demonstrated carry
_ZEROING = np.array([0.0, 0.0, 0.1, 0.0])  # the pose at which it holds an object and looks at it


class BlindArrangerSettings(Settings):
    contrast: float = 0.6
    """By which a pixel must differ from the table to stay in a mask."""
    log_shrinkage: float = -2.0
    """Base 10: of the covariance by which masks are matched."""
    log_ridge: float = 0.0
    """Base 10: of the regression of a put-down's yaw."""
    zeroing: float = 1.0
    """The share of the offset seen on a held object that is taken off."""
    squares_up: bool = False
    """Whether it first sets the other object down, where it thinks that one is."""


class Blobs(NamedTuple):
    """Each array has a row per mask."""

    centres: Floats
    looks: Floats
    """Colour, and moments that do not change much as it turns."""
    skews: Floats
    """Moments that do."""


def _cleaned(mask: Mask, stands_out: Mask) -> Ids:
    """The rows and columns of a mask, trimmed and filled out to what differs from the table."""
    if mask.any():
        pixels = np.argwhere(mask)
        corner = (pixels.min(axis=0) - 2).clip(0)
        box = tuple(map(slice, corner, pixels.max(axis=0) + 3))
        kept = binary_fill_holes(binary_dilation(mask[box], iterations=2) & stands_out[box])
        if kept.sum() >= 4:
            return (np.argwhere(kept) + corner).T
    return np.indices((2, 2)).reshape(2, -1)


def blobs_of(frame: Tree, contrast: float) -> Blobs:
    height, width = frame["masks"].shape[:2]
    image = frame["image"] / np.median(frame["image"][::4, ::4], axis=(0, 1)).clip(1)
    far = NEAREST_DEPTH + DEPTH_STEP * frame["depth"][..., 0]
    stands_out, rows = np.abs(image - 1) @ np.ones(3) > contrast, []
    masks = np.moveaxis(frame["masks"], 2, 0).astype(bool, order="C")
    unclaimed = ~masks.any(axis=0)
    for mask in masks:
        y, x = _cleaned(mask, stands_out & (mask | unclaimed))
        rays = np.c_[x - width / 2, height / 2 - y] / (_FOCAL * height)
        points = np.c_[rays, np.ones(len(y))] * far[y, x, None]
        centre, colour = points.mean(axis=0), image[y, x].mean(axis=0)
        offsets = points - centre
        squares = (offsets**2).sum(axis=1)
        area, flat = len(y) * centre[2] ** 2, np.cov(x, y) + np.eye(2) / 12
        sizes = [area, *offsets.var(axis=0), squares.max(), np.mean(squares**2)]
        sizes += [
            len(y) / np.sqrt(np.linalg.det(flat)),
            image[y, x].sum(axis=1).std() / sum(colour),
        ]
        looks = np.r_[colour / colour.sum().clip(1e-6), np.log(np.add(sizes, 1e-12)), centre[1]]
        outer = offsets[np.argsort(squares)[-len(y) // 10 :]].mean(axis=0) / squares.mean() ** 0.5
        skew = squares @ offsets / len(y) / squares.mean() ** 1.5
        rows.append((centre, looks, np.r_[outer, skew]))
    return Blobs(*map(np.array, zip(*rows, strict=True)))


class PutDown(NamedTuple):
    """In a demonstration. Places and directions on the table are complex numbers."""

    slot: int
    place: complex
    direction: complex
    carry: Array
    """The commanded places of some frames before it."""
    centres: Floats
    """The mask's, in those frames."""
    other: int = NOTHING
    """The nearest mask that has not moved."""


def _ridge(x: Floats, y: Array, penalty: float) -> Array:
    """Slopes, and in the last row the intercept."""
    centred = x - x.mean(axis=0)
    slopes = np.linalg.solve(centred.T @ centred + penalty * np.eye(x.shape[1]), centred.T @ y)
    return np.concatenate([slopes, [y.mean(axis=0) - x.mean(axis=0) @ slopes]])


class BlindArranger(Blind):
    """It copies each demonstrated put-down, relative to the mask that looks most like the one that
    was nearest. It regresses the yaw on that mask, and zeroes the camera on the object in hand."""

    uses = frozenset({Use.DEMONSTRATIONS})
    settings: BlindArrangerSettings
    SEARCH = {
        "contrast": (0.1, 2.0),
        "log_shrinkage": (-4.0, 0.0),
        "log_ridge": (-3.0, 1.0),
        "zeroing": (0.0, 1.2),
    }

    def _blobs(self, frames: Tree, index: int) -> Blobs:
        return blobs_of(take(frames, index), self.settings.contrast)

    def _put_downs(self, shown: Demonstration) -> list[PutDown]:
        move, found = Move.of(shown.actions), dict[int, PutDown]()
        places, directions = move.poses[:, :2] @ (1, 1j), np.exp(1j * move.poses[:, 3])
        for step in np.flatnonzero((move.objects != NOTHING) & ~move.holding):
            slot = move.objects[step]
            frames = np.flatnonzero((move.objects[:step] == slot) & move.holding[:step])
            frames = frames[np.linspace(0, len(frames) - 1, _GLANCES).astype(int)]
            centres = np.array(
                [self._blobs(shown.observations, k + 1).centres[slot] for k in frames]
            )
            found[slot] = PutDown(slot, places[step], directions[step], places[frames], centres)
        return list(found.values())

    def _zero(self, down: PutDown) -> complex:
        return complex(np.mean(down.carry - down.centres @ self._fitted["map"]))

    def _paired(self, first: Blobs, downs: list[PutDown]) -> list[PutDown]:
        """Those that end near a mask. The others are idle."""
        places, paired = first.centres @ self._fitted["map"], []
        places[[down.slot for down in downs]] = np.inf
        for down in downs:
            if (gaps := np.abs(places + self._zero(down) - down.place)).min() < _NEAR:
                paired.append(down._replace(other=gaps.argmin().item()))
        return paired

    def fit(self, training: Training) -> None:
        shown = training.demonstrations(training.budget.demonstrations)
        firsts = [self._blobs(each.observations, 0) for each in shown]
        downs = list(map(self._put_downs, shown))
        every = list(chain.from_iterable(downs))
        centres = np.concatenate([down.centres - down.centres.mean(axis=0) for down in every])
        carries = np.concatenate([down.carry - down.carry.mean() for down in every])
        self._fitted = own = {"map": _ridge(centres, carries, 1e-5)[:-1]}
        downs = list(map(self._paired, firsts, downs))
        patterns = [_pattern(each) for each in downs]
        usual = [i for i, pattern in enumerate(patterns) if pattern == mode(patterns)]
        firsts, downs = [firsts[i] for i in usual], [downs[i] for i in usual]
        own["pairs"] = np.array(mode(patterns), int).reshape(-1, 2)
        if not len(own["pairs"]):
            return

        looks = np.array([f.looks[_cast(d)] for f, d in zip(firsts, downs, strict=True)])
        everything = np.concatenate([each.looks for each in firsts])
        own["looks"], scale = looks.mean(axis=0), everything.std(axis=0) + 1e-6
        errors = ((looks - own["looks"]) / scale).swapaxes(0, 1)
        spreads = errors.mT @ errors / len(usual)
        spreads = (spreads + spreads.mean(axis=0)) / 2
        spreads += 10**self.settings.log_shrinkage * np.eye(len(scale))
        own["metrics"] = np.linalg.inv(spreads) / np.outer(scale, scale)

        laws = [self._law(firsts, each) for each in zip(*downs, strict=True)]
        own["yaws"], own["offsets"] = map(np.array, zip(*laws, strict=True))

    def _law(self, firsts: list[Blobs], downs: tuple[PutDown, ...]) -> tuple[Array, Array]:
        """A put-down's direction from the other mask's skews, and its place from that."""
        others = [take(f._asdict(), d.other) for f, d in zip(firsts, downs, strict=True)]
        centres, skews = (np.array([each[k] for each in others]) for k in ("centres", "skews"))
        places, directions = np.array([(down.place, down.direction) for down in downs]).T
        zeros = np.array(list(map(self._zero, downs)))
        gaps = places - zeros - centres @ self._fitted["map"]
        offsets = np.linalg.lstsq(np.c_[directions, np.ones(len(downs))], gaps)[0]
        return _ridge(skews, directions, 10**self.settings.log_ridge), np.r_[offsets, zeros.mean()]

    def begin(self, batch_size: int) -> None:
        self._clock, self._firsts = np.zeros(batch_size, int), dict[int, tuple[Blobs, Ids]]()

    def act(self, observations: Tree, starting: Mask) -> Array:
        """Each put-down takes three steps: square the other up, hold it up, and put it down."""
        size = len(starting)
        self._clock[starting] = 0
        move = Move(np.full(size, NOTHING), np.zeros((size, 4)), np.zeros(size, bool))
        for row in np.flatnonzero(self._clock < 3 * len(self._fitted["pairs"])).tolist():
            if not self._clock[row]:
                self._firsts[row] = self._matched(self._blobs(observations, row))
            move.objects[row], move.poses[row] = self._next(observations, row)
        move.holding[:] = self._clock % 3 == 1
        self._clock += 1
        return move.actions()

    def _matched(self, blobs: Blobs) -> tuple[Blobs, Ids]:
        errors = blobs.looks - self._fitted["looks"][:, None]
        distances = np.vecdot(errors @ self._fitted["metrics"], errors) / errors.shape[2]
        return blobs, linear_sum_assignment(np.log1p(distances))[1]

    def _next(self, observations: Tree, row: int) -> tuple[int, Floats]:
        own, (first, slots) = self._fitted, self._firsts[row]
        number, phase = divmod(self._clock[row], 3)
        (slot, other), (turning, offset, zero) = slots[own["pairs"][number]], own["offsets"][number]
        if phase == 1:
            return slot, _ZEROING
        yaw = np.angle(np.r_[first.skews[other], 1] @ own["yaws"][number])
        place = first.centres[other] @ own["map"] + offset + zero
        if phase == 0:
            squaring = self.settings.squares_up and other not in slots[own["pairs"][:number]]
            return other if squaring else NOTHING, np.r_[place.real, place.imag, 0, yaw + np.pi]
        seen = -self._blobs(observations, row).centres[slot] @ own["map"]
        place += turning * np.exp(1j * yaw) + self.settings.zeroing * (seen - zero)
        return slot, np.r_[place.real, place.imag, 0, yaw]

    def weights(self) -> dict[str, Array]:
        return self._fitted

    def set_weights(self, weights: dict[str, Array]) -> None:
        self._fitted = dict(weights)


def _cast(downs: list[PutDown]) -> list[int]:
    return list(dict.fromkeys(slot for down in downs for slot in (down.slot, down.other)))


def _pattern(downs: list[PutDown]) -> tuple[int, ...]:
    """Their slots, numbered in the order in which they first come."""
    return tuple(_cast(downs).index(slot) for down in downs for slot in (down.slot, down.other))
