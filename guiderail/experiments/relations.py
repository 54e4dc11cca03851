"""Interpretable latent spaces and plans, after Hristov et al. (CoRL 2018 and 2019)."""

from collections.abc import Callable, Iterable
from functools import partial
from operator import call
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from guiderail.bench.reporting.tables import Table
from guiderail.bench.running.workers import in_parallel
from guiderail.envs.arrange.plans import CHAINED
from guiderail.envs.arranging.words import CONCEPTS, RELATIONS
from guiderail.experiments import relation_trials as trials
from guiderail.experiments.relation_trials import ConceptOutcome, RelationOutcome
from guiderail.plotting import BLUE, GREEN, GREY, ORANGE, tidy

# Each model's recipe, and the talk's figures.
_CONCEPT_MODELS: dict[str, tuple[dict[str, float], str]] = {
    "full": ({}, "0.65–0.85"),
    "classifier": ({"alpha": 0}, "0.53–0.71"),
    "β-VAE": ({"gamma": 0}, "0.22–0.33"),
}
_ABLATIONS: dict[str, tuple[dict[str, float], tuple[float, ...]]] = {
    "R and Q_obj": ({}, (0.80, 0.88, 0.91, 0.86, 0.76, 0.56)),
    "R alone": ({"gamma": 0}, (0.70, 0.73, 0.69, 0.68, 0.64, 0.78)),
    "Q_obj alone": ({"alpha": 0}, (0.53, 0.68, 0.68, 0.63, 0.65, 0.62)),
    "neither": ({"alpha": 0, "gamma": 0}, (0.50, 0.64, 0.54, 0.56, 0.49, 0.66)),
}
_PROTOCOLS = {
    True: "Concept F1 on our objects, if those with no word were seen unlabelled",
    False: "Concept F1, when no such object was ever shown",
}


def reproduce(quick: bool, progress: Callable[[float], None]) -> tuple[list[Table], Figure]:
    scale = trials.QUICK if quick else trials.TrialSize()
    work: dict[Any, Any] = {
        name: partial(trials.relations, recipe, not recipe, scale)
        for name, (recipe, _) in _ABLATIONS.items()
    } | {
        (name, glimpsed): partial(trials.concepts, recipe, glimpsed, scale)
        for name, (recipe, _) in _CONCEPT_MODELS.items()
        for glimpsed in _PROTOCOLS
    }
    done = dict(zip(work, in_parallel(call, list(work.values()), progress, quick), strict=True))
    full, firsts = done["R and Q_obj"], [first for first, _ in RELATIONS]
    tables = [
        Table(
            title,
            ["model", "the talk", *CONCEPTS, "mean", "axis rule", "alignment"],
            [
                [name, talk, *_concept_cells(done[name, glimpsed])]
                for name, (_, talk) in _CONCEPT_MODELS.items()
            ],
        )
        for glimpsed, title in _PROTOCOLS.items()
    ]
    segmented = [
        [label, *_cells(values)]
        for name, (_, talk) in _ABLATIONS.items()
        for label, values in ((name, done[name].segmentation.values()), ("  the talk", talk))
    ]
    tables += [
        Table(
            f"Relation F1 on {scale.held_out:,} held-out scenes, which are not the papers'",
            ["loss", *firsts, "mean"],
            [[name, *_cells([*done[name].f1, done[name].f1.mean()], 3)] for name in _ABLATIONS],
        ),
        Table(
            "What moves when: accuracy on repetitive motions",
            ["loss", *firsts[:-1]],
            [*segmented, ["no learning", *_cells(full.unlearned.values())]],
        ),
        Table(
            "Exact plans, %, by the number of demonstrations",
            ["plan", *map(str, next(iter(full.plan_errors.values())))],
            [
                [name, *_cells((100 * np.mean(each == 0) for each in errors.values()), 0)]
                for name, errors in full.plan_errors.items()
            ],
        ),
    ]
    return tables, _figure(done["full", True], full)


def _cells(values: Iterable[float], digits: int = 2) -> list[str]:
    return [f"{value:.{digits}f}" for value in values]


def _concept_cells(outcome: ConceptOutcome) -> list[str]:
    full, axis = (np.array(list(outcome.scores[rule].values())) for rule in ("full", "axis"))
    return _cells([*full[:, 0], full[:, 0].mean(), axis[:, 0].mean(), full[:, 1].mean()])


def _figure(concepts: ConceptOutcome, relations: RelationOutcome) -> Figure:
    figure = Figure((12, 9.5), layout="constrained")
    top, middle, bottom = figure.subfigures(3, 1, squeeze=False, height_ratios=(3.6, 1.7, 3)).flat
    top.suptitle("Each concept's axis: held-out objects, and what the decoder draws along it")
    for (name, known), (axes, strip) in zip(
        CONCEPTS.items(), top.subplots(2, len(CONCEPTS), height_ratios=(4, 1)).T, strict=True
    ):
        values, words = concepts.values[name], concepts.words[name]
        bins = np.linspace(values.min(), values.max(), 80)
        for word in known:
            colour = {"yellow": "gold"}.get(word, word) if name == "colour" else None
            axes.hist(values[words == word], bins, color=colour, label=word)
        unseen = values[~np.isin(words, known)]
        axes.hist(unseen, bins, histtype="step", color="black", lw=1, label="no word")
        tidy(axes, xlabel=name, yticks=[], ylim=(0, 1.4 * axes.get_ylim()[1]))
        axes.legend(frameon=False, fontsize="small", ncols=4, loc="upper center", columnspacing=1)
        axes.locator_params(axis="x", nbins=6)
        strip.imshow(concepts.traversals[name])
        strip.axis("off")

    middle.suptitle("Each relation's axis, for held-out pairs. Grey ones are ambiguous")
    for i, axes in enumerate(middle.subplots(1, len(RELATIONS))):
        values, labels = relations.vectors[..., i], relations.labels[..., i]
        bins = np.linspace(np.quantile(values, 0.001), np.quantile(values, 0.999), 40)
        for label, colour in ((-1, ORANGE), (0, GREY), (1, BLUE)):
            counts = np.histogram(values[labels == label], bins)[0]
            axes.stairs(counts / max(counts.max(), 1), bins, fill=True, color=colour, alpha=0.7)
        tidy(axes, xlabel="{1}  ↔  {0}".format(*RELATIONS[i]), yticks=[])

    groups: dict[str, Any] = {"Chained motions": CHAINED, "Goals": trials.GOAL_PLANS}
    for (title, names), axes in zip(
        groups.items(), bottom.subplots(1, 2, sharey=True), strict=True
    ):
        for name, colour in zip(names, (BLUE, ORANGE, GREEN), strict=True):
            errors = relations.plan_errors[name]
            axes.plot(
                list(errors), list(map(np.mean, errors.values())), "o-", color=colour, label=name
            )
        tidy(axes, title=title, xlabel="demonstrations", ylabel="wrong steps in the plan")
    return figure
