"""What a liquid is, and the range in which the solver has been validated."""

from dataclasses import dataclass, fields
from numbers import Real

from guiderail.choices import check_choice

RANGES = {
    "viscosity": (0.001, 10.0),
    "density": (800.0, 1400.0),
    "yield_stress": (0.0, 50.0),
    "cohesion": (0.0, 0.1),
}
UNITS = {"viscosity": "Pa·s", "density": "kg/m³", "yield_stress": "Pa", "cohesion": "N/m"}


@dataclass(frozen=True, kw_only=True)
class Liquid:
    """Properties in SI units. The defaults are water's, at 20 °C."""

    viscosity: float = 0.001005
    """Of a gel, the slope of its stress against the rate of shear once it flows."""
    density: float = 998.0
    yield_stress: float = 0.0
    cohesion: float = 0.072
    """The surface tension."""

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self)):
            value, (low, high) = getattr(self, name), RANGES[name]
            if not isinstance(value, Real) or not low <= float(value) <= high:
                raise ValueError(
                    f"{name} must be from {low:g} to {high:g} {UNITS[name]}, the range in which "
                    f"the solver is validated; got {value!r}"
                )
            object.__setattr__(self, name, float(value))


LIQUIDS = {
    "water": Liquid(),
    "glycerin": Liquid(viscosity=1.414, density=1261, cohesion=0.063),  # Cheng (2008)
    "gel": Liquid(viscosity=1.0, density=950, yield_stress=25, cohesion=0.03),  # like a hand gel
}


def as_liquid(liquid: "str | Liquid | dict[str, float]") -> Liquid:
    """From a name, or from properties in a dict, which is how JSON holds them."""
    if isinstance(liquid, Liquid):
        return liquid
    if isinstance(liquid, dict):
        return Liquid(**{check_choice("property", name, RANGES): liquid[name] for name in liquid})
    return LIQUIDS[check_choice("liquid", liquid, LIQUIDS)]
