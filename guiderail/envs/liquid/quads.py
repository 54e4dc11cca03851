"""Four float32 in one SIMD register, as a Numba type: a vector of space, or four of anything.

Loops over neighbours jump about in memory, which defeats the compiler's own vectoriser. Holding
x, y, z and a zero in one register makes each of their vector operations one instruction.

Nothing here or in the solver uses fast maths, so every processor gives the same bits.
"""

import operator
from typing import Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba import extending, njit, types
from numba.extending import lower_builtin, models, register_model, type_callable

from guiderail.kernels import compiler

Quad: TypeAlias = Any
"""Supports +, − and * with another, * with a number, and `[lane]`."""

compiled = compiler()
inlined = njit(forceinline=True, error_model="numpy")
intrinsic: Any = extending.intrinsic  # its stub does not drop the typing context's argument

_REGISTER, _LANE = ir.VectorType(ir.FloatType(), 4), ir.IntType(32)


class _QuadType(types.Type):
    def __init__(self) -> None:
        super().__init__("quad")


_QUAD = _QuadType()


@register_model(_QuadType)
class _QuadModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _REGISTER)


def _shuffled(builder: Any, value: Any, *lanes: int) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(_LANE, 4), lanes))


def _widened(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _QUAD:
        return value
    number = context.cast(builder, value, kind, types.float32)
    return _shuffled(builder, builder.insert_element(_REGISTER(None), number, _LANE(0)), 0, 0, 0, 0)


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    return [_widened(context, builder, *each) for each in zip(values, signature.args, strict=True)]


def _define(operation: Any, instruction: str) -> None:
    @type_callable(operation)
    def _type(_: Any) -> Any:
        return lambda a, b: _QUAD if _QUAD in (a, b) else None

    @lower_builtin(operation, _QuadType, _QuadType)
    @lower_builtin(operation, _QuadType, types.Number)
    @lower_builtin(operation, types.Number, _QuadType)
    def _lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*_operands(context, builder, signature, values))


for _name in ("add", "sub", "mul"):
    _define(getattr(operator, _name), f"f{_name}")
    _define(getattr(operator, f"i{_name}"), f"f{_name}")


@type_callable(operator.getitem)
def _type_lane(_: Any) -> Any:
    return lambda q, lane: types.float32 if q == _QUAD and lane in types.integer_domain else None


@lower_builtin(operator.getitem, _QuadType, types.Integer)
def _lower_lane(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.extract_element(*values)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array, index = signature.args[:2]
    if (array.dtype, array.layout) != (types.float32, "C"):
        raise TypeError(f"quads live in contiguous float32 arrays, not in {array}")
    offset = context.cast(builder, values[1], index, types.intp)
    offset = builder.mul(offset, offset.type(4 if array.ndim == 2 else 1))
    data = context.make_array(array)(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [offset]), _REGISTER.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """A row of an (n, 4) array, or the four entries of a flat one from `index` on. Unchecked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _QUAD(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """The reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.none(array, index, value), generate


@intrinsic
def quad(_: Any, x: Any, y: Any, z: Any) -> Any:
    """A vector of space: its fourth lane is zero."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _REGISTER(None)
        for lane, (value, kind) in enumerate(zip(values, signature.args, strict=True)):
            number = context.cast(builder, value, kind, types.float32)
            vector = builder.insert_element(vector, number, _LANE(lane))
        return vector

    return _QUAD(x, y, z), generate


@intrinsic
def dot(_: Any, a: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        terms = builder.fmul(*values)
        halves = builder.fadd(terms, _shuffled(builder, terms, 2, 3, 0, 1))
        total = builder.fadd(halves, _shuffled(builder, halves, 1, 0, 3, 2))
        return builder.extract_element(total, _LANE(0))

    return types.float32(a, b), generate


@intrinsic
def cycled(_: Any, a: Any) -> Any:
    """(y, z, x)."""
    return _QUAD(a), lambda context, builder, _, values: _shuffled(builder, values[0], 1, 2, 0, 3)


@intrinsic
def lanes_below(_: Any, values: Any, limits: Any) -> Any:
    """A number whose bit k says whether lane k of `values` is below that of `limits`."""

    def generate(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        below = builder.fcmp_ordered("<", *_operands(context, builder, signature, given))
        return builder.zext(builder.bitcast(below, ir.IntType(4)), ir.IntType(64))

    return types.uint64(values, limits), generate


@inlined
def add_to(array: Any, index: int, value: Quad) -> None:
    store(array, index, load(array, index) + value)


@inlined
def take_from(array: Any, index: int, value: Quad) -> None:
    store(array, index, load(array, index) - value)


@inlined
def length(a: Quad) -> np.float32:
    return np.sqrt(dot(a, a))


@inlined
def cross(a: Quad, b: Quad) -> Quad:
    return cycled(a * cycled(b) - cycled(a) * b)
