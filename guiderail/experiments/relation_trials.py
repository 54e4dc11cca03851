"""The trials behind `reproduce relations`. Each trains one model, and scores it on new scenes."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from guiderail.agents import relations as library
from guiderail.agents.relations.concepts import RULES, Score
from guiderail.agents.relations.planning import account_of, common_plan
from guiderail.arrays import Array, Floats, Tree
from guiderail.envs.arrange.plans import CHAINED, REPETITIVE, plan_of
from guiderail.envs.arranging.words import CONCEPTS, UNSEEN
from guiderail.tasks.arrange.scores import word_f1
from guiderail.tasks.arrange.task import TASK
from guiderail.tasks.core.episodes import Episode, record
from guiderail.tasks.core.seeds import Stream, episode_seeds
from guiderail.tasks.core.structure import levenshtein

WORDS = {name: CONCEPTS[name] + UNSEEN[name] for name in CONCEPTS}
LABELLED = 0.7
"""The share of the words that could be given which are."""
SHOWN = (1, 2, 3, 4, 5, 8)
"""Numbers of demonstrations."""
GOAL_PLANS = {"stacking": 0, "in a bowl": 1, "facing": 2}
_OPTIONS = {**TASK.env_options, "threads": 1}


class TrialSize(NamedTuple):
    concept_scenes: int = 1400
    labelled: int = 10_000
    held_out: int = 1000
    videos: int = 40
    trials: int = 50
    """Of five demonstrations each."""
    updates: float = 1.0
    """As a share of the recipe's."""


QUICK = TrialSize(concept_scenes=40, labelled=40, held_out=30, videos=1, trials=1, updates=0.002)


class ConceptOutcome(NamedTuple):
    scores: dict[str, dict[str, Score]]
    """By rule, then by concept."""
    values: dict[str, Floats]
    """Where each held-out object lies on each concept's axis."""
    words: dict[str, Array]
    traversals: dict[str, Array]


class RelationOutcome(NamedTuple):
    f1: Floats
    """By relation."""
    segmentation: dict[str, float]
    unlearned: dict[str, float]
    """The same from the masks' places alone."""
    vectors: Floats
    labels: Array
    plan_errors: dict[str, dict[int, Floats]]
    """By plan and number of demonstrations, one per trial."""


def _objects(stream: Stream, count: int, unseen: bool) -> tuple[Array, dict[str, Array]]:
    """Windows of objects that stand on the table, and their true words."""
    among = {name: len(words) for name, words in WORDS.items()} if unseen else {}
    scenes = library.labelled_scenes(episode_seeds(0, stream, count), among, 0, **_OPTIONS)
    views = library.views_of(scenes["observations"])
    numbers = scenes["concepts"][views.visible].T
    words = {name: np.array(WORDS[name])[k] for name, k in zip(WORDS, numbers, strict=True)}
    return views.windows[views.visible], words


def concepts(recipe: dict[str, Any], glimpsed: bool, scale: TrialSize) -> ConceptOutcome:
    """If `glimpsed`, objects for which there is no word are among the unlabelled images."""
    images, true = _objects(Stream.LABELS, scale.concept_scenes, glimpsed)
    rng = np.random.default_rng(0)
    labels = {
        name: np.where(np.isin(said, CONCEPTS[name]) & (rng.random(len(said)) < LABELLED), said, "")
        for name, said in true.items()
    }
    updates = round(scale.updates * library.Recipe().updates)
    learned = library.learn_concepts(images, labels, updates=updates, **recipe)
    images, true = _objects(Stream.EVALUATION, scale.held_out, unseen=True)
    latents, traversals = learned.encode(images).latents, {}
    model = (true["colour"] == "yellow") & (true["shape"] == "cup") & (true["size"] == "big")
    for name, entry in learned.entries.items():
        walk = np.tile(latents[model.argmax()], (len(entry.means), 1))
        walk[:, entry.axis] = np.sort(entry.means)
        traversals[name] = np.hstack(list(learned.decode(walk)[..., :3]))
    return ConceptOutcome(
        {rule: learned.score(images, true, rule) for rule in RULES},
        {name: latents[:, entry.axis] for name, entry in learned.entries.items()},
        true,
        traversals,
    )


def _labelled(stream: Stream, count: int) -> Iterator[Tree]:
    for seeds in np.array_split(episode_seeds(0, stream, count), -(-count // 250)):
        yield library.labelled_scenes(seeds.tolist(), **_OPTIONS)


def _videos(plan: int | str, count: int) -> Iterator[Episode]:
    seeds = episode_seeds(0, Stream.EVALUATION, count)
    return record(TASK.expert, TASK.env_id, seeds, batch=25, plan=plan, **_OPTIONS)


def relations(recipe: dict[str, Any], planning: bool, scale: TrialSize) -> RelationOutcome:
    updates = round(scale.updates * library.RelationRecipe().updates)
    labelled = _labelled(Stream.LABELS, scale.labelled)
    learned = library.learn_relations(labelled, matting=False, updates=updates, **recipe)
    held_out = [
        (learned.perceive(scenes["observations"]).vectors, scenes["relations"])
        for scenes in _labelled(Stream.EVALUATION, scale.held_out)
    ]
    vectors, labels = map(np.concatenate, zip(*held_out, strict=True))

    segmentation, unlearned = {}, {}
    for motion in REPETITIVE:
        right = []
        for video in _videos(motion, scale.videos):
            seen, places = (
                learned.perceive(video.observations),
                library.views_of(video.observations).places,
            )
            plain = seen._replace(vectors=10 * (places[:, :, None] - places[:, None]))
            right.append([library.what_moves(s) == video.truth["moved"][1:] for s in (seen, plain)])
        segmentation[motion], unlearned[motion] = np.hstack(right).mean(axis=1)

    plans: dict[str, Any] = {name: name for name in CHAINED} | GOAL_PLANS if planning else {}
    errors = {name: _plan_errors(learned, plan, 5 * scale.trials) for name, plan in plans.items()}
    f1 = word_f1(np.rint(vectors).clip(-1, 1), labels).mean(axis=1)
    pairs = ~np.eye(labels.shape[1], dtype=bool)
    return RelationOutcome(f1, segmentation, unlearned, vectors[:, pairs], labels[:, pairs], errors)


def _plan_errors(learned: library.Relations, plan: int | str, count: int) -> dict[int, Floats]:
    """No two trials of one size share a demonstration."""
    accounts = [account_of(learned, learned.perceive(f.observations)) for f in _videos(plan, count)]
    true, errors = list(map(" ".join, plan_of(plan).steps)), {}
    for size in (size for size in SHOWN if size <= count):
        firsts = range(0, count - size + 1, size)[: count // 5]
        found = (common_plan(accounts[first : first + size]).steps for first in firsts)
        errors[size] = np.array([levenshtein(list(map(" ".join, s)), true) for s in found], float)
    return errors
