"""The switching density network of Burke, Hristov and Ramamoorthy (CoRL 2019).

A gate reads an observation z and picks one of K control laws. Nothing bypasses the switch:

    i ~ gate(z)
    u ~ Normal(Kpᵢ·(μᵢ − xₖ) + Kiᵢ·Σₗ(μᵢ − xₖ₋ₗ)·Δt − Kdᵢ·(xₖ − xₖ₋₁)/Δt, σᵢ²),   l = 1 … L

The goal μᵢ is constant, or a function of a context. It enters only through the offset
bᵢ = (Kpᵢ + L·Δt·Kiᵢ)·μᵢ. The weights hold that in its place, which makes each law linear in them.
"""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

import numpy as np
import torch
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field
from torch import Tensor, nn

from guiderail.agents.core.checkpoint import Stored
from guiderail.agents.nn.normaliser import Normaliser
from guiderail.agents.nn.torch_settings import seeded
from guiderail.agents.switching.clipping import clipped_side, law_limits, log_density
from guiderail.agents.switching.encoders import Keypoints, MLPEncoder, Polynomial
from guiderail.agents.switching.steps import Steps, as_rows
from guiderail.agents.weights import arrays_of, set_arrays
from guiderail.arrays import Array, Floats, Mask

MAX_MODES = 16
MIN_NOISE = 0.01
"""As a share of each action's spread. Exact demonstrations would otherwise drive σ to zero."""
_GAIN_PRIOR = 10.0  # standard deviation of a standardised gain; that of a goal's weight is one
_ORDER, _ROUGHNESS = 4, 5.64  # the median size of that difference of white noise, in its σ
_OPEN, _SLIGHT = 0.5, 0.2  # see `open_gains`
_NEGLIGIBLE = 0.01  # a gain moves the action less than this, in spreads per spread of the state


class Design(BaseModel, frozen=True, extra="forbid"):
    """The shape of a network."""

    modes: Annotated[int, Field(ge=1, le=MAX_MODES)]
    state_size: int
    action_size: int
    observation_shape: tuple[int, ...]
    """(size,) or (height, width, channels); so is `context_shape`."""
    context_shape: tuple[int, ...] = (0,)
    gate_reads_states: bool = False
    law: Literal["P", "PI", "PD", "PID"] = "P"
    period: Annotated[float, Field(gt=0, allow_inf_nan=False)] = 1.0
    window: Annotated[int, Field(ge=1, le=1000)] = 10
    diagonal: bool = False
    goal_degree: Annotated[int, Field(ge=1, le=5)] = 2

    @property
    def memory(self) -> int:
        """How many past states a law reads."""
        return self.window if "I" in self.law else int("D" in self.law)


class SwitchingDensityNetwork(nn.Module, Stored):
    """Takes `states` of (n, memory + 1, S), oldest first, with n observations and contexts."""

    limits: Tensor
    """The lows and highs to which actions are clipped, (2, A)."""
    law_limits: Tensor
    """Those to which a law is clipped before its error is added."""
    action_spread: Tensor
    intervals: Tensor
    """The ends of each weight's 95% interval, (2, K, A, p), or NaN."""
    # What `summary.summarise` notes about the demonstrations.
    typical_states: Tensor
    typical_features: Tensor
    ranges: Tensor
    """(K + 1, 2, O): the span of the observations in each mode, and in the last row, in all."""
    transitions: Tensor
    """(K + 1, K): how often each mode followed each, and in the last row, began an episode."""

    MARK = "design"

    def __init__(self, design: Design) -> None:
        super().__init__()
        self.design = design
        modes, states, actions = design.modes, design.state_size, design.action_size
        seen, context = design.observation_shape, design.context_shape
        self.gate_encoder = MLPEncoder(seen) if len(seen) == 1 else Keypoints(seen)
        self.gate_head = nn.Linear(self.gate_encoder.size, modes)
        self.goal_encoder = (
            Polynomial(context, design.goal_degree) if len(context) == 1 else Keypoints(context)
        )
        self.standardise = Normaliser((len(design.law), states), torch.float64)

        self.goal_size = 1 + self.goal_encoder.size
        coupled = torch.eye(actions) if design.diagonal else torch.ones(actions, states)
        self.mask = torch.hstack(
            [torch.ones(actions, self.goal_size), *[coupled] * len(design.law)]
        )
        """Which regressors each action may depend on, (A, p)."""
        self.prior_precision = torch.full((self.mask.shape[1],), _GAIN_PRIOR**-2).double()
        self.prior_precision[1 : self.goal_size] = 1
        self.least_noise = torch.full((actions,), MIN_NOISE).double()
        """While laws are searched for, as a share of each action's spread."""
        self.weights = nn.Parameter(0.1 * torch.randn(modes, *self.mask.shape).double() * self.mask)
        self.log_noise = nn.Parameter(torch.zeros(modes, actions).double())

        for name, shape in {
            "limits": (2, actions),
            "action_spread": (actions,),
            "typical_states": (modes, states),
            "typical_features": (modes, self.goal_size),
            "ranges": (modes + 1, 2, seen[0] if len(seen) == 1 else 0),
            "transitions": (modes + 1, modes),
        }.items():
            self.register_buffer(name, torch.zeros(shape, dtype=torch.float64))
        self.register_buffer("intervals", self.weights.data.expand(2, -1, -1, -1) * torch.nan)
        self.limits[0], self.limits[1], self.action_spread[:] = -torch.inf, torch.inf, 1
        self.register_buffer("law_limits", self.limits.clone())

    def forward(
        self, states: Tensor, observations: Tensor, context: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The gate's log-probabilities, (n, K), and each law's unclipped action, (n, K, A)."""
        return self.gate(observations), self.means(states, context)

    def means(self, states: Tensor, context: Tensor) -> Tensor:
        return self.means_from(self.regressors(states, context))

    def means_from(self, regressors: Tensor) -> Tensor:
        weights = self.weights * self.mask * self.action_spread[:, None]
        return torch.einsum("np,kap->nka", regressors, weights)

    def gate(self, observations: Tensor) -> Tensor:
        return self.gate_head(self.gate_encoder(observations)).double().log_softmax(dim=1)

    @property
    def noise(self) -> Tensor:
        """σ, (K, A)."""
        return self.log_noise.exp().clamp(min=MIN_NOISE) * self.action_spread

    def log_likelihood(
        self, states: Tensor, observations: Tensor, context: Tensor, actions: Tensor
    ) -> Tensor:
        """log Σᵢ p(i | z)·p(u | x, i), exactly, (n,)."""
        gate, means = self(states, observations, context)
        return (gate + self.log_density(means, actions)).logsumexp(dim=1)

    def log_density(self, means: Tensor, actions: Tensor) -> Tensor:
        """log p(u | x, i), (n, K), from the laws' actions."""
        means = means.clamp(*self.law_limits)
        return log_density(means, self.noise, actions, clipped_side(actions, self.limits))

    def decide(
        self, states: Tensor, observations: Tensor, context: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The likeliest mode's action, clipped and without noise, (n, A), and that mode, (n,)."""
        gate, means = self(states, observations, context)
        modes = gate.argmax(dim=1)
        return means[torch.arange(len(modes)), modes].clamp(*self.limits), modes

    def regressors(self, states: Tensor, context: Tensor) -> Tensor:
        """What the laws are linear in, (n, p): one, the context's features, then the terms."""
        terms = self.standardise(self._terms(states))
        return torch.hstack([self.features(context), terms.flatten(1)])

    def regressors_of(self, steps: Steps) -> Tensor:
        return torch.cat([self.regressors(each.states, each.context) for each in steps.chunks()])

    def gate_of(self, steps: Steps) -> Tensor:
        return torch.cat([self.gate(each.observations) for each in steps.chunks()])

    def features(self, context: Tensor) -> Tensor:
        """What the offsets are linear in, (n, goal_size)."""
        return nn.functional.pad(self.goal_encoder(context).double(), (1, 0), value=1.0)

    def _terms(self, states: Tensor) -> Tensor:
        period = self.design.period
        terms = {
            "P": lambda: states[:, -1],
            "I": lambda: states[:, :-1].sum(dim=1) * period,
            "D": lambda: (states[:, -1] - states[:, -2]) / period,
        }
        return torch.stack([terms[letter]() for letter in self.design.law], dim=1)

    def adapt(self, steps: Steps, limits: Tensor) -> None:
        """Take the scales of inputs and actions from the demonstrations, before training."""
        self.gate_encoder.adapt(steps.observations)
        if self.goal_encoder.size:
            self.goal_encoder.adapt(steps.context)
        terms = self._terms(steps.states)
        self.standardise.adapt(terms)
        if steps.are_series() and len(steps) > _ORDER:
            # The readings' noise could make laws differ by this much.
            roughness = self.standardise(terms).diff(_ORDER, dim=0).abs().median(dim=0).values
            noise = (roughness / _ROUGHNESS).norm(dim=0)
            self.least_noise[:] = (noise if self.design.diagonal else noise.min()).clamp(MIN_NOISE)
        spread = steps.actions.std(dim=0, correction=0)
        self.limits[:], self.law_limits[:] = limits, law_limits(steps.actions, limits)
        self.action_spread[:] = torch.where(spread > 1e-12 * steps.actions.abs().amax(0), spread, 1)

    def gains(self) -> dict[str, Floats]:
        """By term, of "P", "I" and "D": (K, A, S), in the units of the demonstrations."""
        return self._by_term(self._gains(self.weights))

    def gain_intervals(self) -> dict[str, Floats]:
        """The low and the high ends of each gain's 95% interval, by term: (2, K, A, S)."""
        return self._by_term(self._gains(self.intervals).flip(0))

    def open_gains(self) -> dict[str, Mask]:
        """Those that the data do not tell to within half, and which might matter: (K, A, S)."""
        low, high = self.intervals * self.mask
        wide = (high - low) / 2 > _OPEN * self.weights.detach().abs().clamp(min=_SLIGHT)
        return self._by_term(self._of_terms(wide))

    def _of_terms(self, weights: Tensor) -> Tensor:
        return weights[..., self.goal_size :].unflatten(-1, self.standardise.mean.shape)

    def _by_term(self, values: Tensor) -> dict[str, Array]:
        return dict(zip(self.design.law, values.movedim(-2, 0).numpy(), strict=True))

    def _gains(self, weights: Tensor) -> Tensor:
        weights = self._of_terms(weights.detach() * self.mask)
        return -weights * self.action_spread[:, None, None] / self.standardise.spread

    def goals(self, context: ArrayLike | None = None) -> Floats:
        """μ, (n, K, S), for n contexts; without any, each mode's mean goal, (K, S).

        A goal is NaN where the law has no gain on that state. Where many goals give the same law,
        as with more states than actions, it is the one nearest to where the mode was seen.
        """
        return self._split_offsets(context)[0].numpy()

    def feedforward(self, context: ArrayLike | None = None) -> Floats:
        """What a law adds that no goal accounts for, such as a constant action, (..., K, A)."""
        return self._split_offsets(context)[1].numpy()

    @torch.no_grad()
    def _split_offsets(self, context: ArrayLike | None) -> tuple[Tensor, Tensor]:
        gains, design, features = self._gains(self.weights), self.design, self.typical_features
        if context is not None:
            contexts = as_rows("context", context, np.shape(context)[:1], design.context_shape)
            features = self.features(torch.from_numpy(contexts))[:, None]
        offsets = (self.weights[..., : self.goal_size] @ features[..., None])[..., 0]
        offsets = offsets * self.action_spread + (gains * self.standardise.mean).sum(dim=(2, 3))
        reach = {"P": 1.0, "I": design.window * design.period, "D": 0.0}
        static = gains.mT @ gains.new_tensor([reach[letter] for letter in design.law])

        # Solve static·μ = b by least squares, in spreads and from the mode's typical state.
        spread = self.standardise.spread[0].nan_to_num(posinf=0)
        scaled = static * spread / self.action_spread[:, None]
        wanted = (offsets - (static @ self.typical_states[..., None])[..., 0]) / self.action_spread
        moves = torch.linalg.pinv(scaled, atol=_NEGLIGIBLE) @ wanted[..., None]
        goals = self.typical_states + spread * moves[..., 0]
        left = (wanted - (scaled @ moves)[..., 0]) * self.action_spread
        return goals.masked_fill(scaled.norm(dim=1) <= _NEGLIGIBLE, torch.nan), left

    def arrays(self) -> dict[str, Array]:
        """The weights, and the design as JSON."""
        return arrays_of(self) | {"design": np.array(self.design.model_dump_json())}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> Self:
        with seeded(0):
            network = cls(Design.model_validate_json(arrays["design"].item()))
        blank = arrays_of(network)  # release 0.1.0 had neither of these
        arrays = {name: blank[name] for name in ("intervals", "law_limits")} | dict(arrays)
        set_arrays(network, {name: array for name, array in arrays.items() if name != "design"})
        return network
