"""Balance a pole from pixels, and read the state behind them."""

from dataclasses import replace
from functools import partial

from guiderail.envs.cartpole import NEAR, SYMBOLS
from guiderail.tasks.cartpole import display
from guiderail.tasks.cartpole.expert import lqr
from guiderail.tasks.common import symbols
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.task import Budget, Task

TASK = Task(
    name="cartpole",
    level="basic",
    summary="Balance a pole near a set-point from pixels, and read its state",
    env_id="guiderail/CartPole-v0",
    env_options={"obs_mode": "pixels", "image_size": (24, 96)},
    budget=Budget(steps=150_000, demonstrations=40),
    expert=Expert(lqr),
    specification="""
        always(abs(position) <= 2.4) and always(abs(angle) <= 0.2094)
        and eventually[0,8](always(distance <= 0.25))
    """,
    structure=symbols.CORRELATION,
    gauges=(Gauge(signal="distance", unit="m", full=2.0, good=(0.0, NEAR)),),
    overlay=partial(symbols.overlay, SYMBOLS),
    plot=display.symbols_over_time,
    describe=partial(symbols.table, SYMBOLS),
)
HARD = replace(
    TASK,
    name="cartpole-hard",
    level="hard",
    env_id="guiderail/CartPoleHard-v0",
    revision=1,
    quality="noisy",
)
