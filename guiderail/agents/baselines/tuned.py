"""The neural baselines' settings per task: the best found by leaderboards/tuning/networks.py."""

from typing import Any

_WIPE_INPUTS = ("tool_position", "tool_velocity", "force", "nearest_dirt")

_SETTINGS: dict[tuple[str, str], dict[str, Any]] = {
    ("bc", "wipe"): {
        "inputs": _WIPE_INPUTS,
        "history": 4,
        "past_actions": True,
        "hidden": (128, 128),
        "learning_rate": 3e-3,
    },
    ("ppo", "wipe"): {
        "inputs": _WIPE_INPUTS,
        "history": 4,
        "past_actions": True,
        "learning_rate": 1e-3,
        "discount": 0.95,
        "batch_size": 512,
        "epochs": 5,
        "log_std": -1.5,
        "cost_penalty": 0.1,
        "gae_lambda": 0.9,
    },
    ("sac", "wipe"): {
        "inputs": _WIPE_INPUTS,
        "history": 4,
        "past_actions": True,
        "learning_rate": 2e-3,
        "discount": 0.95,
        "envs": 16,
        "budget_share": 0.25,
        "cost_penalty": 0.1,
        "entropy": "auto_0.1",
    },
}


def tuned(agent: str, task: str) -> dict[str, Any]:
    return _SETTINGS.get((agent, task), {})
