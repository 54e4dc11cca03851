"""Who tries: the methods, and the baselines that they are compared with."""

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.registry import (
    AGENTS,
    COMMANDS,
    Entry,
    agent_class,
    agents_for,
    has_images,
    has_masks,
    has_states,
    needs_memory,
)
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use

__all__ = ["AGENTS", "Agent", "Problem", "Settings", "Training", "Use", "agent_class", "agents_for"]

_WIPING = ("wipe", "wipe-curved")
_SWITCHING = ("pendulum", "suitcase")
_FROM_PIXELS = ("cartpole", "go-to-pose", "collect-wood")

COMMANDS.append("constraints.command:constraints")
AGENTS |= {
    "null-space": Entry(
        "Learns the constraint from its own motion and wipes in its null space",
        "constraints.null_space:NullSpace",
        _WIPING,
    ),
    "surface": Entry(
        "Learns a curved constraint as it wipes",
        "constraints.surface_agent:SurfaceWiper",
        ("wipe-curved",),
    ),
    "constraint-aware": Entry(
        "Learns the strokes from demonstrations on many surfaces, and carries them to a new one",
        "constraints.constraint_aware:ConstraintAware",
        ("wipe-curved",),
    ),
    "ppo-projected": Entry(
        "PPO whose actions are projected onto a constraint learned on the spot",
        "constraints.projected_ppo:ProjectedPPO",
        _WIPING,
    ),
    "sdn": Entry(
        "A switching density network: control laws and a gate, from the demonstrations",
        {
            has_states: "switching.agent:Switching",
            needs_memory: "programs.baselines:RecurrentSwitching",
        },
        (*_SWITCHING, "inspect"),
    ),
    "mdn": Entry(
        "A mixture density network",
        {
            has_states: "baselines.mdn:MixtureDensity",
            needs_memory: "programs.baselines:RecurrentMixture",
        },
        (*_SWITCHING, "inspect"),
    ),
    "program": Entry(
        "Writes one demonstration down as a program, and finds its goals by sight",
        "programs.agent:Programmed",
        ("inspect",),
    ),
    "perceptor": Entry(
        "Learns from reward to see the symbols that a fixed program acts on",
        "perceptors.agents:Perceiving",
        _FROM_PIXELS,
    ),
    "perceptor-dynamics": Entry(
        "A perceptor whose symbols must also follow the program's model",
        "perceptors.agents:PerceivingDynamics",
        ("cartpole",),
    ),
    "reinforce": Entry(
        "The perceptor's network and update, straight to actions",
        "perceptors.agents:Reinforce",
        _FROM_PIXELS,
    ),
    "supervised": Entry(
        "A perceptor that is taught the true symbols", "perceptors.agents:Supervised", _FROM_PIXELS
    ),
    "calibrator": Entry(
        "Mixes, and finds the liquid in which a coarse simulator's stick meets the same drag",
        "liquids.agents:Calibrator",
        ("stir",),
    ),
    "stir-to-pour": Entry(
        "Calibrates a simulator by a stir, and chooses its pour in that",
        "liquids.agents:StirToPour",
        ("pour",),
    ),
    "pour-to-pour": Entry(
        "The same, calibrated by trial pours", "liquids.agents:PourToPour", ("pour",)
    ),
    "uncalibrated": Entry(
        "The best single pour over all liquids", "liquids.agents:Uncalibrated", ("pour",)
    ),
    "edge-follower": Entry(
        "Corrects a movement primitive by the probability that the blade is in peel",
        "cutting.agents:EdgeFollower",
        ("cut",),
    ),
    "force-threshold": Entry(
        "The same, by a tuned threshold on the force", "cutting.agents:ForceThreshold", ("cut",)
    ),
    "dmp": Entry("Replays the primitive, at its best offset", "cutting.agents:Replaying", ("cut",)),
    "relational": Entry(
        "Grounds words in labelled scenes, reads a plan off demonstrations, and carries it out",
        "relations.agent:Relational",
        ("arrange",),
    ),
    "ppo-shielded": Entry(
        "PPO behind a shield that reads true state, and keeps every limit",
        {
            has_states: "safety.shielded_ppo:ShieldedPPO",
            has_images: "safety.shielded_ppo:ShieldedVisualPPO",
        },
        ("pendulum", "cartpole"),
    ),
    "force-feedback": Entry(
        "The same strokes and force loop, tuned, with no model of the surface",
        "constraints.force_feedback:ForceFeedback",
        _WIPING,
    ),
    "expert": Entry("The task's script; reads true state", "baselines.reference:ScriptedExpert"),
    "bc": Entry(
        "Behaviour cloning from the demonstrations",
        {
            has_states: "baselines.bc:BehaviourCloning",
            has_masks: "relations.baselines:ObjectCloning",
            needs_memory: "programs.baselines:RecurrentCloning",
            has_images: "baselines.bc:VisualCloning",
        },
    ),
    "ppo": Entry(
        "Stable-Baselines3's PPO",
        {
            has_states: "baselines.ppo:PPO",
            has_masks: "relations.baselines:ObjectPPO",
            has_images: "baselines.ppo:VisualPPO",
        },
    ),
    "ppo-lagrangian": Entry(
        "PPO with a critic of the cost, and a learned price on it",
        {
            has_states: "baselines.lagrangian:LagrangianPPO",
            has_images: "baselines.lagrangian:VisualLagrangianPPO",
        },
        ("wipe", "cartpole"),
    ),
    "sac": Entry(
        "Stable-Baselines3's SAC",
        {
            has_states: "baselines.sac:SAC",
            has_masks: "relations.baselines:ObjectSAC",
            has_images: "baselines.sac:VisualSAC",
        },
        continuous=True,
    ),
    "random": Entry("Uniformly random actions", "baselines.reference:Random"),
    "zero": Entry("Does nothing", "baselines.reference:Zero"),
}
