"""Published experiments, and our own. Each module's `reproduce` gives tables and a figure."""

EXPERIMENTS = {
    "null-space": "guiderail.experiments.null_space",
    "switching": "guiderail.experiments.switching",
    "perceptors": "guiderail.experiments.perceptors",
    "liquids": "guiderail.experiments.liquids",
    "programs": "guiderail.experiments.programs",
    "safety": "guiderail.experiments.safety",
    "cutting": "guiderail.experiments.cutting",
    "relations": "guiderail.experiments.relations",
    "ablations": "guiderail.experiments.ablations",
    "robustness": "guiderail.experiments.robustness",
}
