"""Cutting by feel, after Straižys, Burke and Ramamoorthy (ICRA 2020)."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from guiderail.agents import agent_class
from guiderail.agents.core.problem import problem_for
from guiderail.agents.cutting import Assessment, assess
from guiderail.bench.reporting.tables import Table
from guiderail.bench.running.run import fit
from guiderail.envs.core.parameters import SPLITS
from guiderail.plotting import BLUE, GREEN, GREY, ORANGE, tidy
from guiderail.policies import belief_of
from guiderail.tasks.core.plots import PlotContext
from guiderail.tasks.core.rollout import rollout
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.cut.display import draw_wedge, track
from guiderail.tasks.cut.task import TASK

EPISODES = 500
_PAPER = {"dmp": 50, "force-threshold": None, "edge-follower": 72}  # % of grapefruit
_COLORS = dict(zip(_PAPER, (ORANGE, GREEN, BLUE), strict=True))
_ENDINGS = ("success", "jam", "tear")


def reproduce(quick: bool, progress: Callable[[float], None]) -> tuple[list[Table], Figure]:
    task = TASK.quick() if quick else TASK
    seeds = episode_seeds(0, Stream.EVALUATION, 8 if quick else EPISODES)
    agents, endings, assessed = {}, {}, {}
    for name in _PAPER:
        kind = agent_class(name, task.name)
        settings = kind.default_settings(task.name)
        if name == "edge-follower":  # by the paper's classifier
            settings = settings.model_copy(update={"adapting": None})
        agents[name] = agent = kind(problem_for(task, 0), settings)
        fit(agent, task)
        for split in SPLITS:
            endings[name, split], assessed[name, split] = _cuts(agent, seeds, split)
            progress(len(endings) / len(_PAPER) / len(SPLITS))
    tables = [
        Table(
            f"How {len(seeds)} cuts ended, %. The paper cut real grapefruit",
            ["agent", "split", "the paper", *_ENDINGS],
            [
                [
                    name,
                    split,
                    str(_PAPER[name] or "–") if split == "standard" else "",
                    *(f"{100 * share:.1f}" for share in shares),
                ]
                for (name, split), shares in endings.items()
            ],
        ),
        Table(
            "The medium at each step in the fruit, on those cuts, none of which it learned from",
            ["agent", "split", "accuracy %", "Brier score", "calibration error"],
            [
                [*case, f"{100 * a.accuracy:.1f}", f"{a.brier:.3f}", f"{a.calibration_error:.3f}"]
                for case, a in assessed.items()
                if a
            ],
        ),
    ]
    return tables, _figure(agents, seeds, endings, assessed)


def _cuts(agent: Any, seeds: list[int], split: str) -> tuple[Any, Assessment | None]:
    """The share of each of `_ENDINGS`, and the agent's belief against the true medium."""
    endings, believed, true = np.zeros(len(_ENDINGS)), [], []
    acted_on = np.zeros(0)
    for timestep in rollout(agent, TASK.env_id, seeds, split=split):
        env: Any = timestep.envs.simulation
        if timestep.actions is not None and "in_peel" in (belief := belief_of(agent)):
            counted = timestep.running & (acted_on != 0)
            believed.append(belief["in_peel"][counted])
            true.append(acted_on[counted] > 0)
        acted_on, margins = env.in_peel.copy(), timestep.info["margins"]
        ended = np.array([timestep.info["is_success"], margins["jam"] < 0, margins["tear"] < 0])
        endings += ended[:, timestep.ending].sum(axis=1) / len(seeds)
    return endings, assess(np.concatenate(believed), np.concatenate(true)) if believed else None


def _figure(
    agents: dict[str, Any], seeds: list[int], endings: dict[Any, Any], assessed: dict[Any, Any]
) -> Figure:
    figure = Figure((11, 7.5), layout="constrained")
    panels = figure.subplot_mosaic("aa;bc")
    wedge, bars, reliability = panels["a"], panels["b"], panels["c"]
    cuts = {name: track(PlotContext(agent, TASK, name, seeds)) for name, agent in agents.items()}
    draw_wedge(wedge, cuts["dmp"], "The first wedge")
    for name, cut in cuts.items():
        wedge.plot(cut.along, cut.depth, color=_COLORS[name], lw=1.3, label=name)
    tidy(wedge, xlabel="along, mm")
    wedge.legend(frameon=False, fontsize="small", loc="upper center", ncols=6)

    for k, name in enumerate(agents):
        heights = [_PAPER[name] or np.nan, *(100 * endings[name, split][0] for split in SPLITS)]
        bars.bar(np.arange(3) + 0.27 * (k - 1), heights, 0.25, color=_COLORS[name])
    bars.set_xticks(range(3), ["the paper", *SPLITS])
    tidy(bars, title="Success", ylabel="%", ylim=(0, 100))

    reliability.plot((0, 1), (0, 1), color=GREY, lw=1)
    for split, style in zip(SPLITS, ("o-", "s--"), strict=True):
        believed, frequency, _ = assessed["edge-follower", split].reliability.T
        reliability.plot(believed, frequency, style, color=BLUE, label=split)
    tidy(reliability, title="The classifier", xlabel="its probability", ylabel="share in the peel")
    return figure
