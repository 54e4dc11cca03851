"""Published experiments, rerun. Each is a module whose `reproduce` returns tables and a figure."""

EXPERIMENTS = {
    "null-space": "guiderail.bench.reproduce.null_space",
    "switching": "guiderail.bench.reproduce.switching",
    "perceptors": "guiderail.bench.reproduce.perceptors",
    "liquids": "guiderail.bench.reproduce.liquids",
    "programs": "guiderail.bench.reproduce.programs",
    "safety": "guiderail.bench.reproduce.safety",
    "cutting": "guiderail.bench.reproduce.cutting",
    "relations": "guiderail.bench.reproduce.relations",
}
