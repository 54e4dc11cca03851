"""Each agent's settings per task: the best that the scripts of leaderboards/tuning found."""

from typing import Any

_TOUCH = ("tool_velocity", "force", "nearest_dirt")
_TOOL = {"inputs": ("tool_position", *_TOUCH), "history": 4, "past_actions": True}

# fmt: off
_WIPING_PPO = dict(
    _TOOL, learning_rate=2e-3, discount=0.97, gae_lambda=0.9, batch_size=512, epochs=4,
    log_std=-2.6, cost_penalty=0.15, penalty_growth=5,
)
_WIPE: dict[str, dict[str, Any]] = {
    "null-space": dict(
        speed=0.273, agility=0.134, caution=0.0553, descent=0.0271, force=6.66,
        proportional=0.00138, derivative=0.0026, momentum=-0.511, following=0.811,
        stiffness=2300, lag=0.167, probe_steps=10, probe_speed=0.0472, ramp_steps=7.49,
    ),
    "force-feedback": dict(
        speed=0.187, agility=0.0742, caution=0.0499, descent=0.0264, force=7.32,
        proportional=0.00661, derivative=0.000119, momentum=-0.343, following=1.19,
        stiffness=3960, lag=0.129,
    ),
    "bc": dict(inputs=_TOUCH, history=4, hidden=(128, 128), learning_rate=3e-3),
    "ppo": dict(
        _WIPING_PPO, hidden=(128, 128), learning_rate=1e-3, discount=0.98, epochs=8, log_std=-2.3,
        cost_penalty=0.1, penalty_growth=20,
    ),
    "sac": dict(
        _TOOL, learning_rate=2e-3, discount=0.95, envs=16, entropy="auto_0.1", cost_penalty=0.1,
        budget_share=0.2,
    ),
}
_WIPE["ppo-lagrangian"] = dict(
    _WIPING_PPO, cost_penalty=0, penalty_growth=1, cost_limit=2, first_multiplier=0.6,
    multiplier_rate=0.003,
)
_WIPE["ppo-projected"] = dict(_WIPING_PPO, guide=dict(_WIPE["null-space"], bend=0, convexity=0))

_SURFACE: dict[str, Any] = dict(
    speed=0.236, agility=0.11, caution=0.0575, descent=0.0278, force=8.14,
    proportional=0.00187, derivative=0.00147, momentum=-0.165, following=0.667,
    stiffness=3050, lag=0.0971, probe_steps=9, probe_speed=0.0443, ramp_steps=7.52,
    bend=1.74, convexity=1.63,
)
_WIPE_CURVED: dict[str, Any] = _WIPE | {
    "null-space": dict(
        speed=0.214, agility=0.0748, caution=0.0319, descent=0.0269, force=8.03,
        proportional=0.00549, derivative=0.000697, momentum=-0.512, following=1.28,
        stiffness=3820, lag=0.165, probe_steps=10, probe_speed=0.0644, ramp_steps=7.15,
    ),
    "force-feedback": dict(
        speed=0.195, agility=0.0738, caution=0.0402, descent=0.0219, force=8.19,
        proportional=0.00668, derivative=0.000147, momentum=-0.46, following=1.2,
        stiffness=3830, lag=0.151,
    ),
    "bc": dict(_WIPE["bc"], inputs=_TOOL["inputs"]),
    "surface": _SURFACE,
    "constraint-aware": dict(_SURFACE, degree=3, tempo=0.8, caution=0.03),
    "ppo-projected": dict(_WIPE["ppo-projected"], guide=_SURFACE),
}

_PENDULUM: dict[str, dict[str, Any]] = {
    "bc": dict(hidden=(128, 128), learning_rate=1e-2, epochs=200),
    "mdn": dict(learning_rate=3e-3, min_noise=0.05),
    "ppo": dict(
        learning_rate=1e-3, discount=0.98, gae_lambda=0.9, batch_size=512, epochs=6,
        cost_penalty=5, penalty_growth=4,
    ),
    "sac": dict(learning_rate=2e-3, discount=0.98, envs=8, cost_penalty=1, budget_share=0.04),
}
_PENDULUM["ppo-shielded"] = dict(
    _PENDULUM["ppo"], cost_penalty=0, penalty_growth=1, correction_penalty=2,
)

_CLONING: dict[str, Any] = dict(
    inputs=("joint_angles", "case_pose", "to_handle", "lid_angle"), history=2, epochs=1000,
    learning_rate=1e-2, weight_decay=0.3, input_noise=0.02,
)
_SUITCASE: dict[str, dict[str, Any]] = {
    "sdn": dict(gate=("to_handle", "lid_angle"), context=("case_pose",), law="PID", diagonal=True),
    "bc": _CLONING,
    "mdn": dict(_CLONING, min_noise=0.05),
    "ppo": dict(
        learning_rate=1e-3, discount=0.97, gae_lambda=0.9, batch_size=512, epochs=5, log_std=-2.2,
        cost_penalty=0.1, penalty_growth=30,
    ),
    "sac": dict(
        learning_rate=2e-3, discount=0.95, envs=16, entropy="auto_0.02", cost_penalty=0.1,
        penalty_growth=30, budget_share=0.25,
    ),
}

_BALANCING = dict(
    length=64, discount=0.98, gae_lambda=0.95, learning_rate=1e-3, epochs=2, batches=4, entropy=0,
)
_CARTPOLE: dict[str, dict[str, Any]] = {
    "perceptor": dict(history=4, envs=16, update=_BALANCING),
    "perceptor-dynamics": dict(
        history=12, envs=16, dynamics=10, mirror=1,
        update=dict(_BALANCING, batches=8, learning_rate=2e-3, reward_weight=0.2),
    ),
    "reinforce": dict(history=4, envs=16, update=_BALANCING),
    "supervised": dict(
        history=12, envs=16,
        update=dict(_BALANCING, batches=8, learning_rate=2e-3, reward_weight=0),
    ),
    "bc": dict(history=4, hidden=(), first_steps=60, epochs=60, learning_rate=2e-2),
    "ppo": dict(
        history=4, hidden=(), discount=0.98, gae_lambda=0.95, envs=16, rollout_steps=64,
        batch_size=256, epochs=2, log_std=-0.3,
    ),
}
_CARTPOLE["ppo-shielded"] = dict(_CARTPOLE["ppo"], correction_penalty=2)
_CARTPOLE["ppo-lagrangian"] = dict(_CARTPOLE["ppo"], cost_limit=0.1)

# The reward tells each action's worth at once, so there is nothing to gain from later ones.
_STEPPING = dict(length=8, discount=0, entropy=0.02, epochs=2, batches=4, learning_rate=3e-3)
_GO_TO_POSE: dict[str, dict[str, Any]] = {
    "perceptor": dict(update=_STEPPING, reconstruction=0.1),
    "reinforce": dict(update=dict(_STEPPING, entropy=0.1, epochs=4, batches=8, learning_rate=5e-3)),
    "supervised": dict(update=dict(_STEPPING, reward_weight=0, epochs=1)),
    "bc": dict(learning_rate=1e-2, epochs=30, weight_decay=0.1),
    "ppo": dict(
        discount=0, entropy=0.1, envs=64, rollout_steps=8, batch_size=64, epochs=4,
        learning_rate=5e-3,
    ),
}
_COLLECT_WOOD = _GO_TO_POSE | {"perceptor": dict(_GO_TO_POSE["perceptor"], practice_share=0.6)}

_SCARCE_PPO = dict(envs=4, rollout_steps=128, batch_size=64, learning_rate=1e-3, discount=0.97)
_SCARCE_SAC = dict(envs=4, updates=2, learning_rate=1e-3, discount=0.97, entropy="auto_0.1")
_STIR: dict[str, dict[str, Any]] = {
    "bc": dict(history=4, past_actions=True, input_noise=0.1, epochs=300, learning_rate=3e-3),
    "ppo": dict(
        _SCARCE_PPO, history=2, log_std=-0.5, cost_penalty=0.5, penalty_growth=4, epochs=20,
        learning_rate=2e-3, gae_lambda=0.9,
    ),
    "sac": dict(
        _SCARCE_SAC, history=2, cost_penalty=1, penalty_growth=5, updates=4, entropy="auto_0.01",
    ),
}
_POUR: dict[str, dict[str, Any]] = {
    "bc": dict(history=4, input_noise=0.02, epochs=1000, learning_rate=1e-2),
    "ppo": dict(_SCARCE_PPO, history=2, log_std=-1, cost_penalty=0.02),
    "sac": dict(
        _SCARCE_SAC, learning_rate=3e-3, discount=0.95, updates=4, cost_penalty=0.002,
        penalty_growth=10,
    ),
}

_INSPECT: dict[str, dict[str, Any]] = {
    "sdn": dict(stretch=128),
    "mdn": dict(stretch=96, learning_rate=1.5e-2, min_noise=0.08),
    "bc": dict(stretch=96, learning_rate=2e-2, updates=100),
    "ppo": dict(
        history=4, discount=0.95, learning_rate=5e-4, envs=16, rollout_steps=64, cost_penalty=0.05,
    ),
}

_FEELING: dict[str, Any] = dict(inputs=("joint_torques", "blade_pose"), history=3)
_CUT: dict[str, dict[str, Any]] = {
    "edge-follower": dict(speed=0.0201, ahead=0.00512, gain=0.422),
    "force-threshold": dict(speed=0.0203, ahead=0.00948, gain=0.478, threshold=7.71),
    "bc": dict(
        inputs=("blade_pose",), history=2, past_actions=True, hidden=(128, 128), learning_rate=3e-3,
        input_noise=0.01,
    ),
    "ppo": dict(
        _FEELING, learning_rate=1e-3, discount=0.97, gae_lambda=0.9, batch_size=512, epochs=5,
        log_std=-1.8, cost_penalty=0.02, penalty_growth=10,
    ),
    "sac": dict(
        _FEELING, learning_rate=2e-3, discount=0.97, envs=16, entropy="auto_0.02",
        cost_penalty=0.3, budget_share=0.2,
    ),
}

_ARRANGE: dict[str, dict[str, Any]] = {
    "bc": dict(inputs=("places",), hidden=(), epochs=1000, learning_rate=3e-3),
    "ppo": dict(
        inputs=("places",), envs=16, rollout_steps=32, batch_size=128, learning_rate=3e-3,
        discount=0, log_std=-0.7, cost_penalty=0.002, penalty_growth=20,
    ),
}

# On any other task. They serve states and pixels, and update often enough for 100,000 steps.
_UNTUNED: dict[str, dict[str, Any]] = {
    "bc": dict(learning_rate=3e-3),
    "ppo": dict(
        envs=16, rollout_steps=64, batch_size=128, learning_rate=1e-3, discount=0.97, log_std=-1,
        cost_penalty=0.1,
    ),
    "sac": dict(envs=8, learning_rate=1e-3, discount=0.97, entropy="auto_0.1", cost_penalty=0.1),
}
# fmt: on

_BY_TASK = {
    "wipe": _WIPE,
    "wipe-curved": _WIPE_CURVED,
    "pendulum": _PENDULUM,
    "suitcase": _SUITCASE,
    "cartpole": _CARTPOLE,
    "go-to-pose": _GO_TO_POSE,
    "collect-wood": _COLLECT_WOOD,
    "stir": _STIR,
    "pour": _POUR,
    "inspect": _INSPECT,
    "cut": _CUT,
    "arrange": _ARRANGE,
}
# A hard task has the settings of the one that it is built on.
_BY_TASK |= {f"{name}-hard": own for name, own in _BY_TASK.items()} | {"wipe-hard": _WIPE_CURVED}
# There `to_handle` is blank.
_BY_TASK["suitcase-hard"] = _SUITCASE | {
    "sdn": dict(_SUITCASE["sdn"], gate=("tool_position", "case_pose", "force", "lid_angle"))
}


def tuned(agent: str, task: str) -> dict[str, Any]:
    return _BY_TASK.get(task, {}).get(agent, _UNTUNED.get(agent, {}))
