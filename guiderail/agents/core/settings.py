"""An agent's hyperparameters, and the form in which files hold them."""

import json
import math
from collections.abc import Set
from typing import Any

from pydantic import BaseModel


class Settings(BaseModel, extra="forbid"):
    """An agent's hyperparameters. Results and checkpoints record them."""


def stored_form(settings: BaseModel) -> dict[str, Any]:
    """As JSON holds them, the same in every process: sets are sorted, and infinity is kept."""
    try:
        return _mended(settings.model_dump(mode="json"), settings.model_dump())
    except ValueError as error:
        raise ValueError(
            f"{type(settings).__name__} cannot be stored in a result ({error}); use numbers, text, "
            "paths and collections of those"
        ) from None


def same_settings(first: dict[str, Any], second: dict[str, Any]) -> bool:
    """Of two stored forms. NaN equals NaN."""
    one, other = (json.loads(json.dumps(each), parse_constant=str) for each in (first, second))
    return bool(one == other)


def _mended(dumped: Any, original: Any) -> Any:
    if isinstance(original, float) and not math.isfinite(original):
        return original
    if isinstance(original, dict) and isinstance(dumped, dict):
        return dict(zip(dumped, map(_mended, dumped.values(), original.values()), strict=True))
    if isinstance(original, list | tuple) and isinstance(dumped, list):
        return list(map(_mended, dumped, original))
    if isinstance(original, Set) and isinstance(dumped, list):
        return sorted(dumped, key=repr)
    return dumped
