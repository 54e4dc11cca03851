"""The benchmark's `relational`."""

from collections.abc import Iterator, Mapping

import numpy as np

from guiderail.agents.core.agent import Agent
from guiderail.agents.core.settings import Settings
from guiderail.agents.core.training import Training, Use
from guiderail.agents.relations.arranger import Arranger
from guiderail.agents.relations.locating import learn_locator
from guiderail.agents.relations.relation_learning import learn_relations
from guiderail.arrays import Array, Mask, Tree
from guiderail.envs.arrange.labelled import SCENE_STEPS
from guiderail.envs.arrange.plans import Step, in_words
from guiderail.envs.arranging.words import NAMES, WORDS
from guiderail.tasks.core.overlay import Listing

_AT_ONCE = 100  # scenes, or environments


class RelationalSettings(Settings):
    demonstrations: int = 20
    lesson_share: float = 0.3
    """Of the steps, for labelled scenes."""
    play_share: float = 0.2
    """For moving things itself."""
    updates: float = 1.0
    """For each labelled scene."""


class Relational(Agent):
    uses = frozenset({Use.LABELS, Use.DEMONSTRATIONS})
    settings: RelationalSettings
    arranger: Arranger

    def fit(self, training: Training) -> None:
        settings, budget, seed = self.settings, training.budget, self.problem.seed
        scenes = int(settings.lesson_share * budget.steps / SCENE_STEPS)
        parts = np.array_split(np.arange(scenes), -(-scenes // _AT_ONCE))
        relations = learn_relations(
            (training.labelled(len(part)) for part in parts),
            seed=seed,
            updates=int(settings.updates * scenes),
            progress=lambda share: training.progress(0.1 + 0.75 * share),
        )
        steps = int(settings.play_share * budget.steps)
        locator = learn_locator(
            relations,
            training.envs(min(_AT_ONCE, steps // 10)),
            steps,
            updates=steps // 4,
            seed=seed,
            progress=lambda share: training.progress(0.85 + 0.15 * share),
        )
        shown = training.demonstrations(min(settings.demonstrations, budget.demonstrations))
        self.arranger = Arranger.shown(relations, locator, shown)

    def act(self, observations: Tree, starting: Mask) -> Array:
        return self.arranger.predict(observations, episode_start=starting)[0]

    def estimate(self) -> dict[str, Array] | None:
        if (seen := self.arranger.seen) is None:
            return None
        numbers = {word: k for words in (NAMES, WORDS) for k, word in enumerate(words)}
        plan = np.array([[numbers.get(w, -1) for w in step] for step in self.arranger.steps], int)
        return {
            "relations": seen.labels,
            "plan": np.tile(plan.reshape(-1, 3), (len(seen.vectors), 1, 1)),
        }

    def assume(self, estimate: Mapping[str, Array]) -> None:
        """A step has the offset of its own with the same word, or else none."""
        own = self.arranger
        steps = [Step(NAMES[s], WORDS[w], NAMES[t]) for s, w, t in estimate["plan"].tolist()]
        known = {step.word: offset for step, offset in zip(own.steps, own.offsets, strict=True)}
        offsets = np.array([known.get(step.word, np.zeros(4)) for step in steps]).reshape(-1, 4)
        self.arranger = Arranger(
            own.relations, own.locator, steps, offsets, np.zeros(len(steps), bool)
        )

    def video_overlay(self) -> Iterator[Listing]:
        lines = [in_words([step]) for step in self.arranger.steps] or ["no plan"]
        yield Listing("\n".join(lines), min(int(self.arranger.underway[0]) + 1, len(lines)))

    def explain(self) -> str:
        arranger = self.arranger
        offsets = [
            f"  {' '.join(step)}: {np.hypot(*offset[:2]) * 100:.1f} cm from it"
            + f", turned by {np.degrees(offset[3]):.0f}°" * (step.word == "facing")
            for step, offset in zip(arranger.steps, arranger.offsets, strict=True)
        ]
        return "\n".join([f"Plan: {arranger}", *offsets[:12], str(arranger.relations.concepts)])

    def weights(self) -> dict[str, Array]:
        return self.arranger.arrays()

    def set_weights(self, weights: dict[str, Array]) -> None:
        self.arranger = Arranger.from_arrays(weights)
