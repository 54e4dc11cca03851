"""Who tries: the methods, and the baselines that they are compared with."""

from itertools import chain

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.pretrained import Pretrained
from guiderail.agents.core.problem import Problem
from guiderail.agents.core.registry import (
    AGENTS,
    COMMANDS,
    ENCODERS,
    Entry,
    agent_class,
    agents_for,
    has_images,
    has_masks,
    has_states,
    on,
    on_a_grid,
)
from guiderail.agents.core.search import Log
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use

__all__ = [
    "AGENTS",
    "Agent",
    "Log",
    "Pretrained",
    "Problem",
    "Settings",
    "Training",
    "Use",
    "agent_class",
    "agents_for",
]

_CURVED = ("wipe-curved", "wipe-hard")
_WIPING = ("wipe", *_CURVED)
_PENDULUM, _SUITCASE, _CARTPOLE, _GO_TO_POSE, _STIR, _POUR, _INSPECT, _CUT, _ARRANGE = (
    (name, f"{name}-hard")
    for name in "pendulum suitcase cartpole go-to-pose stir pour inspect cut arrange".split()  # noqa: SIM905
)
_BLOCKS = (*_GO_TO_POSE, "collect-wood")
_FROM_PIXELS = (*_CARTPOLE, *_BLOCKS)
_BLIND = {
    _WIPING: "wiping:FixedDome",
    _PENDULUM: "pendulum:NearestAction",
    _SUITCASE: "suitcase:BlindOpener",
    _CARTPOLE: "cartpole:BlindBalancer",
    _BLOCKS: "blocks:NearestPicture",
    _STIR: "stirring:BlindStirrer",
    _POUR: "pouring:BlindPourer",
    _INSPECT: "inspection:BlindInspector",
    _CUT: "cutting:BlindCutter",
    _ARRANGE: "arranging:BlindArranger",
}
_SCARCE = dict.fromkeys(
    (*_STIR, *_POUR), "the budget holds 200 episodes at most, too few to learn from reward"
)

ENCODERS |= {
    "states": (has_states, "baselines.encoders:StateEncoder"),
    "objects": (has_masks, "relations.object_encoder:ObjectEncoder"),
    "profiles": (on_a_grid, "baselines.encoders:ProfileEncoder"),
    "moments": (has_images, "baselines.encoders:MomentEncoder"),
    "keypoints": (has_images, "baselines.encoders:KeypointEncoder"),
}
COMMANDS.append("constraints.command:constraints")
AGENTS |= {
    "null-space": Entry(
        "Learns the constraint from its own motion and wipes in its null space",
        "constraints.null_space:NullSpace",
        _WIPING,
        role="method",
    ),
    "surface": Entry(
        "Learns a curved constraint as it wipes",
        "constraints.surface_agent:SurfaceWiper",
        _CURVED,
        role="method",
    ),
    "constraint-aware": Entry(
        "Learns the strokes from demonstrations on many surfaces, and carries them to a new one",
        "constraints.constraint_aware:ConstraintAware",
        _CURVED,
        role="method",
    ),
    "ppo-projected": Entry(
        "PPO whose actions are projected onto a constraint learned on the spot",
        "constraints.projected_ppo:ProjectedPPO",
        _WIPING,
        role="method",
    ),
    "hinge-follower": Entry(
        "Learns the hinge from its own motion, and opens along it",
        "constraints.hinge_follower:HingeFollower",
        _SUITCASE,
        role="method",
    ),
    "sdn": Entry(
        "A switching density network: control laws and a gate, from the demonstrations",
        {
            has_states: "switching.agent:Switching",
            has_images: "programs.recurrent_switching:RecurrentSwitching",
        },
        (*_PENDULUM, *_SUITCASE, *_INSPECT),
        role="method",
    ),
    "mdn": Entry(
        "A mixture density network",
        "baselines.mdn:MixtureDensity",
        (*_PENDULUM, *_SUITCASE, *_INSPECT),
    ),
    "program": Entry(
        "Writes one demonstration down as a program, and finds its goals by sight",
        "programs.agent:Programmed",
        _INSPECT,
        role="method",
    ),
    "perceptor": Entry(
        "Learns from reward to see the symbols that a fixed program acts on",
        "perceptors.agents:Perceiving",
        _FROM_PIXELS,
        role="method",
    ),
    "perceptor-dynamics": Entry(
        "A perceptor whose symbols must also follow the program's model",
        "perceptors.agents:PerceivingDynamics",
        _CARTPOLE,
        role="method",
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
        _STIR,
        role="method",
    ),
    "stir-to-pour": Entry(
        "Calibrates a simulator by a stir, and chooses its pour in that",
        "liquids.agents:StirToPour",
        _POUR,
        role="method",
    ),
    "pour-to-pour": Entry(
        "The same, calibrated by trial pours", "liquids.agents:PourToPour", ("pour",)
    ),
    "uncalibrated": Entry(
        "The best single pour over all liquids", "liquids.agents:Uncalibrated", _POUR
    ),
    "edge-follower": Entry(
        "Corrects a movement primitive by the probability that the blade is in peel",
        "cutting.agents:EdgeFollower",
        _CUT,
        role="method",
    ),
    "force-threshold": Entry(
        "The same, by a tuned threshold on the force", "cutting.agents:ForceThreshold", _CUT
    ),
    "dmp": Entry("Replays the primitive, at its best offset", "cutting.agents:Replaying", _CUT),
    "relational": Entry(
        "Grounds words in labelled scenes, reads a plan off demonstrations, and carries it out",
        "relations.agent:Relational",
        _ARRANGE,
        role="method",
    ),
    "ppo-shielded": Entry(
        "PPO behind a shield that reads true state, and keeps every limit",
        "safety.shielded_ppo:ShieldedPPO",
        ("pendulum", "cartpole"),
        role="method",
    ),
    "force-feedback": Entry(
        "The same strokes and force loop, tuned, with no model of the surface",
        "constraints.force_feedback:ForceFeedback",
        _WIPING,
    ),
    "blind": Entry(
        "A short, tuned script that estimates nothing",
        {on(*tasks): f"blind.{target}" for tasks, target in _BLIND.items()},
        tuple(chain.from_iterable(_BLIND)),
    ),
    "expert": Entry(
        "The task's script; reads true state",
        "baselines.reference:ScriptedExpert",
        role="reference",
    ),
    "bc": Entry("Behaviour cloning from the demonstrations", "baselines.bc:BehaviourCloning"),
    "bc-chunked": Entry(
        "Cloning of several actions at a time, by flow matching",
        "baselines.bc_chunked:ChunkedCloning",
    ),
    "teacher-student": Entry(
        "A recurrent student, which the expert corrects at every training step",
        "baselines.teacher_student:TeacherStudent",
    ),
    "ppo": Entry("Stable-Baselines3's PPO", "baselines.ppo:PPO", omitted=_SCARCE),
    "ppo-recurrent": Entry(
        "PPO with an LSTM", "baselines.ppo_recurrent:RecurrentPPO", omitted=_SCARCE
    ),
    "ppo-lagrangian": Entry(
        "PPO with a critic of the cost, whose price a PID controller sets",
        "baselines.ppo_lagrangian:LagrangianPPO",
        omitted=_SCARCE,
    ),
    "sac": Entry("Stable-Baselines3's SAC, or CrossQ", "baselines.sac:SAC", omitted=_SCARCE),
    "random": Entry("Uniformly random actions", "baselines.reference:Random", role="reference"),
    "zero": Entry("Does nothing", "baselines.reference:Zero", role="reference"),
}
