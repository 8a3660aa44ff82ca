"""One float32 for each lane, as a symbol whose arithmetic writes portable LLVM vector instructions."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from macau_explorer.engine.macau.problem import LANES

FLOATS = ir.VectorType(ir.FloatType(), LANES)
INTEGERS = ir.VectorType(ir.IntType(32), LANES)


def _float_operator(name: str, *, reflected: bool = False) -> Any:
    def apply(self: "Vector", other: Any) -> Any:
        if not isinstance(other, Vector | int | float):
            return NotImplemented
        left, right = self.value, self._floats(other)
        if reflected:
            left, right = right, left
        # Fusing a multiply with an add is the only liberty that the compiler may take.
        return self._new(getattr(self.builder, name)(left, right, flags=["contract"]))

    return apply


def _bit_operator(name: str) -> Any:
    def apply(self: "Vector", other: "Vector | int") -> "Vector":
        right = other._bits() if isinstance(other, Vector) else INTEGERS([other] * LANES)
        return self._new(self.builder.bitcast(getattr(self.builder, name)(self._bits(), right), FLOATS))

    return apply


class Vector:
    """Arithmetic operators treat the lanes as floats; bit operators treat the same bits as integers."""

    def __init__(self, builder: ir.IRBuilder, value: ir.Value) -> None:
        self.builder, self.value = builder, value

    __add__ = __radd__ = _float_operator("fadd")
    __mul__ = __rmul__ = _float_operator("fmul")
    __sub__, __rsub__ = _float_operator("fsub"), _float_operator("fsub", reflected=True)
    __truediv__, __rtruediv__ = _float_operator("fdiv"), _float_operator("fdiv", reflected=True)
    __and__, __or__, __xor__ = _bit_operator("and_"), _bit_operator("or_"), _bit_operator("xor")
    __lshift__, __rshift__ = _bit_operator("shl"), _bit_operator("lshr")
    add_bits = _bit_operator("add")

    def sqrt(self) -> "Vector":
        signature = ir.FunctionType(FLOATS, [FLOATS])
        function = cgutils.get_or_insert_function(self.builder.module, signature, f"llvm.sqrt.v{LANES}f32")
        return self._new(self.builder.call(function, [self.value]))

    def if_above(
        self, limit: "Vector | float", then: "Vector | float", otherwise: "Vector | float"
    ) -> "Vector":
        above = self.builder.fcmp_ordered(">", self.value, self._floats(limit))
        return self._new(self.builder.select(above, self._floats(then), self._floats(otherwise)))

    def integer_value(self) -> "Vector":
        """The bits, read as a signed integer, as a float."""
        return self._new(self.builder.sitofp(self._bits(), FLOATS))

    def _new(self, value: ir.Value) -> "Vector":
        return Vector(self.builder, value)

    def _bits(self) -> ir.Value:
        return self.builder.bitcast(self.value, INTEGERS)

    @staticmethod
    def _floats(other: "Vector | float") -> ir.Value:
        return other.value if isinstance(other, Vector) else FLOATS([float(other)] * LANES)
