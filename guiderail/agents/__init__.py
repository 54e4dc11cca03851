"""Who tries: the methods, and the baselines that they are compared with."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name

from guiderail.agents.agent import Agent, Problem
from guiderail.agents.outside import is_outside, outside_class
from guiderail.agents.settings import Settings
from guiderail.agents.training import Training, Use
from guiderail.choices import check_choice

__all__ = ["AGENTS", "Agent", "Problem", "Settings", "Training", "Use", "agent_class", "agents_for"]


@dataclass(frozen=True)
class Entry:
    target: str
    """As module:Class under `guiderail.agents`, imported on demand because many need torch."""
    summary: str
    tasks: tuple[str, ...] | None = None
    """None for every task."""
    instead: Mapping[str, str] = field(default_factory=dict)
    """By task, the target where it is another."""


_WIPING = ("wipe", "wipe-curved")
_SWITCHING = ("pendulum", "suitcase")
_FROM_PIXELS = ("cartpole", "go-to-pose", "collect-wood")

AGENTS = {
    "null-space": Entry(
        "constraints.null_space:NullSpace",
        "Learns the constraint from its own motion and wipes in its null space",
        _WIPING,
    ),
    "surface": Entry(
        "constraints.surface_agent:SurfaceWiper",
        "Learns a curved constraint as it wipes",
        ("wipe-curved",),
    ),
    "constraint-aware": Entry(
        "constraints.constraint_aware:ConstraintAware",
        "Learns the strokes from demonstrations on many surfaces, and carries them to a new one",
        ("wipe-curved",),
    ),
    "ppo-projected": Entry(
        "constraints.projected_ppo:ProjectedPPO",
        "PPO whose actions are projected onto a constraint learned on the spot",
        _WIPING,
    ),
    "sdn": Entry(
        "switching.agent:Switching",
        "A switching density network: control laws and a gate, from the demonstrations",
        (*_SWITCHING, "inspect"),
        {"inspect": "programs.rivals:RecurrentSwitching"},
    ),
    "mdn": Entry(
        "baselines.mdn:MixtureDensity",
        "A mixture density network",
        (*_SWITCHING, "inspect"),
        {"inspect": "programs.rivals:RecurrentMixture"},
    ),
    "program": Entry(
        "programs.agent:Programmed",
        "Writes one demonstration down as a program, and finds its goals by sight",
        ("inspect",),
    ),
    "perceptor": Entry(
        "perceptors.agents:Perceiving",
        "Learns from reward to see the symbols that a fixed program acts on",
        _FROM_PIXELS,
    ),
    "perceptor-dynamics": Entry(
        "perceptors.agents:PerceivingDynamics",
        "A perceptor whose symbols must also follow the program's model",
        ("cartpole",),
    ),
    "reinforce": Entry(
        "perceptors.agents:Reinforce",
        "The perceptor's network and update, straight to actions",
        _FROM_PIXELS,
    ),
    "supervised": Entry(
        "perceptors.agents:Supervised", "A perceptor that is taught the true symbols", _FROM_PIXELS
    ),
    "calibrator": Entry(
        "liquids.agents:Calibrator",
        "Mixes, and finds the liquid in which a coarse simulator's stick meets the same drag",
        ("stir",),
    ),
    "stir-to-pour": Entry(
        "liquids.agents:StirToPour",
        "Calibrates a simulator by a stir, and chooses its pour in that",
        ("pour",),
    ),
    "pour-to-pour": Entry(
        "liquids.agents:PourToPour", "The same, calibrated by trial pours", ("pour",)
    ),
    "uncalibrated": Entry(
        "liquids.agents:Uncalibrated", "The best single pour over all liquids", ("pour",)
    ),
    "edge-follower": Entry(
        "cutting.agents:EdgeFollower",
        "Corrects a movement primitive by the probability that the blade is in peel",
        ("cut",),
    ),
    "force-threshold": Entry(
        "cutting.agents:ForceThreshold", "The same, by a tuned threshold on the force", ("cut",)
    ),
    "dmp": Entry("cutting.agents:Replaying", "Replays the primitive, at its best offset", ("cut",)),
    "relational": Entry(
        "relations.agent:Relational",
        "Grounds words in labelled scenes, reads a plan off demonstrations, and carries it out",
        ("arrange",),
    ),
    "ppo-shielded": Entry(
        "safety.shielded_ppo:ShieldedPPO",
        "PPO behind a shield that reads true state, and keeps every limit",
        ("pendulum", "cartpole"),
        {"cartpole": "safety.shielded_ppo:ShieldedVisualPPO"},
    ),
    "force-feedback": Entry(
        "baselines.force_feedback:ForceFeedback",
        "The same strokes and force loop, tuned, with no model of the surface",
        _WIPING,
    ),
    "expert": Entry("baselines.reference:ScriptedExpert", "The task's script; reads true state"),
    "bc": Entry(
        "baselines.bc:BehaviourCloning",
        "Behaviour cloning from the demonstrations",
        instead=dict.fromkeys(_FROM_PIXELS, "baselines.visual_bc:VisualCloning")
        | {"inspect": "programs.rivals:RecurrentCloning"}
        | {"arrange": "relations.rivals:ObjectCloning"},
    ),
    "ppo": Entry(
        "baselines.reinforcement:PPO",
        "Stable-Baselines3's PPO",
        instead=dict.fromkeys((*_FROM_PIXELS, "inspect"), "baselines.visual_ppo:VisualPPO")
        | {"arrange": "relations.rivals:ObjectPPO"},
    ),
    "ppo-lagrangian": Entry(
        "baselines.lagrangian:LagrangianPPO",
        "PPO with a critic of the cost, and a learned price on it",
        ("wipe", "cartpole"),
        {"cartpole": "baselines.lagrangian:VisualLagrangianPPO"},
    ),
    "sac": Entry(
        "baselines.reinforcement:SAC",
        "Stable-Baselines3's SAC",
        (*_WIPING, *_SWITCHING, "stir", "pour", "cut"),
    ),
    "random": Entry("baselines.reference:Random", "Uniformly random actions"),
    "zero": Entry("baselines.reference:Zero", "Does nothing"),
}


def agents_for(task: str) -> list[str]:
    return [name for name, entry in AGENTS.items() if entry.tasks is None or task in entry.tasks]


def agent_class(name: str, task: str) -> type[Agent]:
    """One of ours by its name, or a user's as module:Class."""
    if is_outside(name):
        return outside_class(name)
    entry = AGENTS[check_choice("agent", name, agents_for(task))]
    return resolve_name(f"{__name__}.{entry.instead.get(task, entry.target)}")
