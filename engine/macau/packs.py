"""Packs: small fixed-shape arrays of lane vectors that kernels hold in registers.

A pack has shape () for one vector, (BLOCK,) for a block of dimensions, or (BLOCK, BLOCK) for a square. Packs
and plain numbers combine with + - * / as NumPy arrays do. Anything richer is an `unrolled` function.
"""

import inspect
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from macau_explorer.engine.macau.layout import BLOCK
from macau_explorer.engine.macau.problem import LANES
from macau_explorer.engine.macau.vector import FLOATS, Vector

# How kernels annotate a pack, whose type exists only inside numba.
Pack = Any


class PackType(types.Type):
    def __init__(self, shape: tuple[int, ...]) -> None:
        self.shape, self.size = shape, math.prod(shape)
        super().__init__(f"Pack{shape}")


@register_model(PackType)
class _PackModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: PackType) -> None:
        super().__init__(manager, kind, ir.ArrayType(FLOATS, kind.size))


def _symbols(builder: ir.IRBuilder, values: list[ir.Value], shape: tuple[int, ...]) -> Any:
    return np.array([Vector(builder, value) for value in values], object).reshape(shape)[()]


def _unpack(context: Any, builder: ir.IRBuilder, value: ir.Value, kind: types.Type) -> Any:
    if isinstance(kind, PackType):
        return _symbols(builder, cgutils.unpack_tuple(builder, value, kind.size), kind.shape)
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(FLOATS(ir.Undefined), number, ir.IntType(32)(0))
    return Vector(builder, builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None)))


def _pack(context: Any, builder: ir.IRBuilder, result: Any, kind: Any) -> ir.Value:
    if isinstance(result, tuple):
        parts = [_pack(context, builder, *pair) for pair in zip(result, kind, strict=True)]
        return context.make_tuple(builder, kind, parts)
    return cgutils.pack_array(builder, [symbol.value for symbol in np.ravel(result)])


def _result_type(function: Callable[..., Any], kinds: tuple[types.Type, ...]) -> Any:
    """Learn the shape of a result by tracing into a module that is thrown away."""
    scrap = ir.Function(ir.Module(), ir.FunctionType(ir.VoidType(), []), "scrap")
    builder = ir.IRBuilder(scrap.append_basic_block())
    shapes = [kind.shape if isinstance(kind, PackType) else () for kind in kinds]
    result = function(*(_symbols(builder, [FLOATS(None)] * math.prod(shape), shape) for shape in shapes))
    if isinstance(result, tuple):
        return types.Tuple([PackType(np.shape(part)) for part in result])
    return PackType(np.shape(result))


def _lowering(function: Callable[..., Any]) -> Callable[..., ir.Value]:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        arguments = [_unpack(context, builder, *pair) for pair in zip(values, signature.args, strict=True)]
        return _pack(context, builder, function(*arguments), signature.return_type)

    return lower


def unrolled(function: Callable[..., Any]) -> Any:
    """Let kernels call a NumPy function of packs. It is traced on symbols, so its loops leave no branch."""

    def typer(*kinds: types.Type) -> Any:
        return _result_type(function, kinds)

    typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    type_callable(function)(lambda _: typer)
    lower_builtin(function, types.VarArg(types.Any))(_lowering(function))
    return function


def _define_operator(plain: Callable[..., Any], in_place: Callable[..., Any]) -> None:
    def typer(left: types.Type, right: types.Type) -> Any:
        if isinstance(left, PackType) or isinstance(right, PackType):
            return _result_type(plain, (left, right))
        return None

    for name in (plain, in_place):
        type_callable(name)(lambda _: typer)
        for operands in ((PackType, PackType), (PackType, types.Number), (types.Number, PackType)):
            lower_builtin(name, *operands)(_lowering(plain))


_define_operator(operator.add, operator.iadd)
_define_operator(operator.sub, operator.isub)
_define_operator(operator.mul, operator.imul)
_define_operator(operator.truediv, operator.itruediv)


def _addresses(
    context: Any, builder: ir.IRBuilder, signature: Any, values: Any, count: int
) -> list[ir.Value]:
    """`count` consecutive vectors of a contiguous lane array, from an index of its leading axes."""
    array_type, index_type = signature.args[:2]
    array = context.make_array(array_type)(context, builder, values[0])
    if isinstance(index_type, types.Integer):
        given = [(values[1], index_type)]
    else:
        given = list(zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True))
    offset = cgutils.intp_t(0)
    for axis, length in enumerate(cgutils.unpack_tuple(builder, array.shape)[:-1]):
        offset = builder.mul(offset, length)
        if axis < len(given):
            offset = builder.add(offset, context.cast(builder, *given[axis], types.intp))
    first = builder.gep(builder.bitcast(array.data, FLOATS.as_pointer()), [offset])
    return [builder.gep(first, [cgutils.intp_t(step)]) for step in range(count)]


def _is_lane_array(kind: Any) -> bool:
    return isinstance(kind, types.Array) and kind.layout == "C" and kind.dtype == types.float32


def loader(*shape: int) -> Any:
    """A function (array, index) that reads a pack of this shape from consecutive vectors."""
    kind = PackType(shape)

    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        addresses = _addresses(context, builder, signature, values, kind.size)
        return cgutils.pack_array(builder, [builder.load(address, align=4) for address in addresses])

    return intrinsic(lambda _, array, index: (kind(array, index), lower) if _is_lane_array(array) else None)


load, load_block, load_square = loader(), loader(BLOCK), loader(BLOCK, BLOCK)


def _store(_: Any, array: Any, index: Any, pack: Any) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> None:
        symbols = np.ravel(_unpack(context, builder, values[2], pack))
        addresses = _addresses(context, builder, signature, values, len(symbols))
        for symbol, address in zip(symbols, addresses, strict=True):
            builder.store(symbol.value, address, align=4)

    return (types.void(array, index, pack), lower) if _is_lane_array(array) else None


# store(array, index, pack) writes a pack to consecutive vectors.
store: Any = intrinsic(_store)


def _all_positive(_: Any, vector: Any) -> Any:
    def lower(context: Any, builder: ir.IRBuilder, signature: Any, values: Any) -> ir.Value:
        positive = builder.fcmp_ordered(">", builder.extract_value(values[0], 0), FLOATS(None))
        return builder.icmp_signed("==", builder.bitcast(positive, ir.IntType(LANES)), ir.IntType(LANES)(-1))

    return (types.boolean(vector), lower) if vector == PackType(()) else None


all_positive: Any = intrinsic(_all_positive)


def filler(*shape: int) -> Any:
    """A function that makes a pack of this shape from one number."""
    return unrolled(lambda number: np.full(shape, number, object)[()])


fill, fill_block, fill_square = filler(), filler(BLOCK), filler(BLOCK, BLOCK)


@unrolled
def sqrt(pack: Pack) -> Pack:
    return np.sqrt(pack)


@unrolled
def at_least(vector: Pack, floor: Pack) -> Pack:
    return vector.if_above(floor, vector, floor)


@unrolled
def dot(left: Pack, right: Pack) -> Pack:
    return (left * right).sum()


@unrolled
def outer(left: Pack, right: Pack) -> Pack:
    return np.multiply.outer(left, right)


@unrolled
def transpose(square: Pack) -> Pack:
    return square.T
