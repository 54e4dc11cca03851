"""Go to a pose, or collect wood, from pixels, and read where things are."""

from dataclasses import replace
from functools import partial

from guiderail.envs.blocks.environment import CollectWood, GoToPose
from guiderail.tasks.blocks import display, scores
from guiderail.tasks.blocks.expert import shortest_way
from guiderail.tasks.common import symbols
from guiderail.tasks.core.demonstrator import Imperfection
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.task import Budget, Task

GO_TO_POSE = Task(
    name="go-to-pose",
    level="basic",
    summary="Reach a given cell and heading from pixels, and read the robot's pose",
    env_id="guiderail/GoToPose-v0",
    env_options={"obs_mode": "pixels", "image_size": (40, 40)},
    budget=Budget(steps=150_000, demonstrations=1000),
    expert=Expert(shortest_way),
    # One key in ten is pressed at random, which bumps the robot in about one episode in 16.
    imperfection=Imperfection(error=0.1),
    specification="""
        always(clearance >= 0)
        and always(actions_to_go < 2.5 implies eventually[0,1](actions_to_go < 0.5))
        and eventually[0,10](actions_to_go < 0.5)
    """,
    structure=symbols.ACCURACY,
    skill=symbols.accuracy_skill(standard=0.9728, shifted=0.971),
    overlay=partial(symbols.overlay, GoToPose.SYMBOLS),
    plot=partial(display.frame_by_frame, GoToPose.SYMBOLS),
    describe=partial(symbols.table, GoToPose.SYMBOLS),
)
COLLECT_WOOD = replace(
    GO_TO_POSE,
    name="collect-wood",
    summary="Find and collect a block of wood from pixels, and read where it is",
    env_id="guiderail/CollectWood-v0",
    skill=symbols.accuracy_skill(standard=0.991, shifted=0.973),
    overlay=partial(symbols.overlay, CollectWood.SYMBOLS),
    plot=partial(display.frame_by_frame, CollectWood.SYMBOLS),
    describe=partial(symbols.table, CollectWood.SYMBOLS),
    practice=GO_TO_POSE,
)
GO_TO_POSE_HARD = replace(
    GO_TO_POSE,
    name="go-to-pose-hard",
    level="hard",
    summary="Reach a given pose on a new map each time, through a camera and light that vary",
    env_id="guiderail/GoToPoseHard-v0",
    revision=1,
    quality="noisy",
    structure=symbols.ACCURACY | scores.MAP,
    skill=symbols.accuracy_skill(standard=0.9826, shifted=0.9785),
)
