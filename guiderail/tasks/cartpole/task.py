"""Balance a pole from pixels, and read the state behind them."""

from dataclasses import replace
from functools import partial

from guiderail.envs.cartpole import NEAR, SYMBOLS
from guiderail.tasks.cartpole import display
from guiderail.tasks.cartpole.expert import lqr
from guiderail.tasks.common import symbols
from guiderail.tasks.core.demonstrator import Imperfection
from guiderail.tasks.core.expert import Expert
from guiderail.tasks.core.overlay import Gauge
from guiderail.tasks.core.task import Budget, Task

_PIXELS = {"obs_mode": "pixels", "image_size": (24, 96)}

TASK = Task(
    name="cartpole",
    level="basic",
    summary="Balance a pole near a set-point from pixels, and read its state",
    env_id="guiderail/CartPole-v0",
    revision=2,
    env_options=_PIXELS | {"reward": "set-point"},
    budget=Budget(steps=150_000, demonstrations=40),
    expert=Expert(lqr),
    # The pole falls in a fraction of a second, so whoever keeps it up errs and freezes briefly.
    imperfection=Imperfection(
        error=0.1, correlation_time=0.2, pause_every=2.0, pause_length=0.06, holds=True
    ),
    specification="""
        always(abs(position) <= 2.4) and always(abs(angle) <= 0.2094)
        and eventually[0,8](always(distance <= 0.25))
    """,
    structure=symbols.CORRELATION,
    skill=symbols.CORRELATION_SKILL,
    gauges=(Gauge(signal="distance", unit="m", full=2.0, good=(0.0, NEAR)),),
    overlay=partial(symbols.overlay, SYMBOLS),
    plot=display.symbols_over_time,
    describe=partial(symbols.table, SYMBOLS),
)
HARD = replace(
    TASK,
    name="cartpole-hard",
    level="hard",
    summary="Balance a pole at any set-point, through a camera and in colours that vary",
    env_id="guiderail/CartPoleHard-v0",
    revision=1,
    env_options=_PIXELS,
    quality="noisy",
)
