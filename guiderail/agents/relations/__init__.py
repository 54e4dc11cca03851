"""Words grounded in pixels, and plans in those words from a few demonstrations.

After Hristov et al. (CoRL 2018 and 2019). docs/relations.md is the manual.
"""

from guiderail.agents.relations.arranger import Arranger
from guiderail.agents.relations.autoencoder import Recipe
from guiderail.agents.relations.concept_learning import learn_concepts
from guiderail.agents.relations.concepts import Concepts
from guiderail.agents.relations.embedding import Perception, Relations
from guiderail.agents.relations.locating import Locator, learn_locator
from guiderail.agents.relations.planning import Plan, infer_plan
from guiderail.agents.relations.relation_learning import RelationRecipe, learn_relations
from guiderail.agents.relations.segmentation import what_moves
from guiderail.agents.relations.views import views_of
from guiderail.envs.arrange.labelled import labelled_scenes

__all__ = [
    "Arranger",
    "Concepts",
    "Locator",
    "Perception",
    "Plan",
    "Recipe",
    "RelationRecipe",
    "Relations",
    "infer_plan",
    "labelled_scenes",
    "learn_concepts",
    "learn_locator",
    "learn_relations",
    "views_of",
    "what_moves",
]
