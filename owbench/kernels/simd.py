"""A vector of eight float64 lanes, or sixteen float32 lanes, for numba, and raw pointers to load it from.

LLVM maps the vector to whatever the CPU has: one AVX-512 register, two of AVX2, four of SSE2 or NEON.
Pointers keep numba's reference counting out of the hot loops. They do not keep an array alive, so they
must come from a kernel's arguments. Operations that move values between lanes take only float64.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, models, overload, register_model

LANES = 8
# Whether the registers hold eight running sums and their operands. It affects the time, not the value.
EIGHT_VECTORS_FIT = "+avx512f" in cpu_target.target_context.codegen().magic_tuple()[2]

# For annotations; these values exist only in compiled code.
Vector = Any
Pointer = Any

# Callers leave out the typing context, which numba's own annotations don't know.
_intrinsic: Any = intrinsic

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_SINGLES = ir.VectorType(ir.FloatType(), 2 * LANES)
_INTEGERS = ir.VectorType(ir.IntType(64), LANES)


class _VectorType(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(name=f"owbench.Vector({element})")

    @property
    def llvm_type(self) -> Any:
        return _DOUBLES if self.element == types.float64 else _SINGLES


_vector = _VectorType(types.float64)


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, numba_type.llvm_type)


def _shuffle(builder: Any, first: Any, second: Any, lanes: list[int]) -> Any:
    picks = ir.Constant(ir.VectorType(ir.IntType(32), len(lanes)), lanes)
    return builder.shuffle_vector(first, second, picks)


def _broadcast(context: Any, builder: Any, value: Any, numba_type: Any, vector: Any) -> Any:
    if numba_type == vector:
        return value
    scalar = context.cast(builder, value, numba_type, vector.element)
    single = builder.insert_element(ir.Constant(vector.llvm_type, None), scalar, ir.IntType(32)(0))
    return _shuffle(builder, single, single, [0] * vector.llvm_type.count)


def _vector_among(arguments: Any) -> Any:
    return next((argument for argument in arguments if isinstance(argument, _VectorType)), _vector)


def _lanewise(emit: Callable[..., Any], result: Any = None) -> Any:
    """Make an intrinsic from a function of LLVM vectors. Scalar arguments go to every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, vector = cgutils.unpack_tuple(builder, arguments[0]), _vector_among(signature.args[0])
        typed = zip(values, signature.args[0], strict=True)
        return emit(builder, *(_broadcast(context, builder, *pair, vector) for pair in typed))

    def declare(typing_context: Any, *arguments: Any) -> Any:
        return (result or _vector_among(arguments))(types.StarArgTuple.from_types(arguments)), generate

    return _intrinsic(declare)


def _call(name: str) -> Callable[..., Any]:
    def emit(builder: Any, *vectors: Any) -> Any:
        kind = vectors[0].type
        full_name = f"llvm.{name}.v{kind.count}f{64 * LANES // kind.count}"
        signature = ir.FunctionType(kind, [kind] * len(vectors))
        return builder.call(cgutils.get_or_insert_function(builder.module, signature, full_name), vectors)

    return emit


def _if_less(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _maximum(builder: Any, a: Any, b: Any) -> Any:
    return _if_less(builder, b, a, a, b)


def _fold(combine: Callable[..., Any]) -> Callable[..., Any]:
    def emit(builder: Any, vector: Any) -> Any:
        for step in (4, 2, 1):
            partners = _shuffle(builder, vector, vector, [lane ^ step for lane in range(LANES)])
            vector = combine(builder, vector, partners)
        return builder.extract_element(vector, ir.IntType(32)(0))

    return emit


def _transposed_sums(*stages: tuple[list[int], int]) -> Callable[..., Any]:
    """Each stage halves the vectors: of each two, it adds the lanes picked to those `step` further on."""

    def emit(builder: Any, *vectors: Any) -> Any:
        for picks, step in stages:
            partners = [pick + step for pick in picks]
            vectors = tuple(
                builder.fadd(_shuffle(builder, a, b, picks), _shuffle(builder, a, b, partners))
                for a, b in zip(vectors[::2], vectors[1::2], strict=True)
            )
        return vectors[0]

    return emit


_NEIGHBOURS = [0, 8, 2, 10, 4, 12, 6, 14], 1
_PAIRS = [0, 1, 4, 5, 8, 9, 12, 13], 2
_PAIRS_BY_HALF = [0, 1, 8, 9, 4, 5, 12, 13], 2


def _less_bits(builder: Any, a: Any, b: Any) -> Any:
    bits = builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(a.type.count))
    return builder.zext(bits, ir.IntType(64))


def _any_less(builder: Any, a: Any, b: Any) -> Any:
    bits = _less_bits(builder, a, b)
    return builder.icmp_unsigned("!=", bits, bits.type(0))


def _add_to_exponent(builder: Any, value: Any, carrier: Any) -> Any:
    exponent = builder.shl(builder.bitcast(carrier, _INTEGERS), ir.Constant(_INTEGERS, [52] * LANES))
    return builder.bitcast(builder.add(builder.bitcast(value, _INTEGERS), exponent), _DOUBLES)


def _exponent_carrier(builder: Any, value: Any) -> Any:
    exponent = builder.lshr(builder.bitcast(value, _INTEGERS), ir.Constant(_INTEGERS, [52] * LANES))
    return builder.bitcast(builder.or_(exponent, ir.Constant(_INTEGERS, [0x433 << 52] * LANES)), _DOUBLES)


splat = _lanewise(lambda builder, value: value)
lane_numbers = _lanewise(
    lambda builder, first: builder.fadd(first, ir.Constant(_DOUBLES, list(range(LANES))))
)
fma = _lanewise(_call("fmuladd"))  # a * b + c
minus_product = _lanewise(lambda builder, c, a, b: _call("fmuladd")(builder, builder.fneg(a), b, c))
absolute = _lanewise(_call("fabs"))
square_root = _lanewise(_call("sqrt"))
if_less = _lanewise(_if_less)  # if_less(a, b, then, otherwise)
maximum = _lanewise(_maximum)
minimum = _lanewise(lambda builder, a, b: _if_less(builder, a, b, a, b))
lane_sum = _lanewise(_fold(ir.IRBuilder.fadd), types.float64)
lane_max = _lanewise(_fold(_maximum), types.float64)
any_less = _lanewise(_any_less, types.boolean)
less_bits = _lanewise(_less_bits, types.int64)  # bit k is set if a < b in lane k
low_halves = _lanewise(lambda builder, a, b: _shuffle(builder, a, b, [0, 1, 2, 3, 8, 9, 10, 11]))
high_halves = _lanewise(lambda builder, a, b: _shuffle(builder, a, b, [4, 5, 6, 7, 12, 13, 14, 15]))
sums_of_eight = _lanewise(_transposed_sums(_NEIGHBOURS, _PAIRS, _PAIRS))  # lane k sums vector k
sums_of_halves = _lanewise(_transposed_sums(_NEIGHBOURS, _PAIRS_BY_HALF))  # lanes k and k + 4: vector k's
add_to_exponent = _lanewise(_add_to_exponent)  # value * 2**n, for n in the carrier's lowest bits
exponent_carrier = _lanewise(_exponent_carrier)  # 2**52 + the value's biased exponent


def _overload_operator(python_operator: Any, emit: Callable[..., Any]) -> None:
    operation = _lanewise(emit)

    @overload(python_operator, jit_options={"forceinline": True})
    def _(a, b):  # type: ignore[no-untyped-def]  # numba wants the same signature as the lambda's
        has_vector = isinstance(a, _VectorType) or isinstance(b, _VectorType)
        return (lambda a, b: operation(a, b)) if has_vector else None


_overload_operator(operator.add, ir.IRBuilder.fadd)
_overload_operator(operator.sub, ir.IRBuilder.fsub)
_overload_operator(operator.mul, ir.IRBuilder.fmul)
_overload_operator(operator.truediv, ir.IRBuilder.fdiv)


def _vector_address(builder: Any, pointer: Any, offset: Any, vector: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [offset]), vector.llvm_type.as_pointer())


@_intrinsic
def load(typing_context: Any, pointer: Any, offset: Any) -> Any:
    """Read a vector of the pointer's precision."""
    vector = _VectorType(pointer.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        source = _vector_address(builder, arguments[0], arguments[1], vector)
        return builder.load(source, align=4, typ=vector.llvm_type)

    return vector(pointer, types.int64), generate


@_intrinsic
def store(typing_context: Any, pointer: Any, offset: Any, value: Any) -> Any:
    """Write a vector of the pointer's precision."""
    vector = _VectorType(pointer.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _vector_address(builder, arguments[0], arguments[1], vector), align=4)
        return context.get_dummy_value()

    return types.none(pointer, types.int64, vector), generate


@_intrinsic
def splat_for(typing_context: Any, pointer: Any, value: Any) -> Any:
    """Put a number in every lane of a vector of the pointer's precision."""
    vector = _VectorType(pointer.dtype)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _broadcast(context, builder, arguments[1], signature.args[1], vector)

    return vector(pointer, value), generate


@_intrinsic
def lanes_for(typing_context: Any, pointer: Any) -> Any:
    """Count the lanes of a vector of the pointer's precision."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.get_constant(types.int64, _VectorType(pointer.dtype).llvm_type.count)

    return types.int64(pointer), generate


@_intrinsic
def address(typing_context: Any, array: Any) -> Any:
    """A pointer to a C-contiguous array's first element."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return (types.CPointer(array.dtype)(array), generate) if array.layout == "C" else None


def _function_attribute(name: str) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.function.attributes.add(name)
        return context.get_dummy_value()

    return _intrinsic(lambda typing_context: (types.none(), generate))


# Stops the routine that calls this from being merged into its callers.
keep_apart = _function_attribute("noinline")
# Stops LLVM from unrolling and vectorising the loops of the routine that calls this, which takes it long.
keep_small = _function_attribute("optsize")


@_intrinsic
def ahead(typing_context: Any, pointer: Any, count: Any) -> Any:
    """The pointer, `count` elements further on."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.gep(arguments[0], [arguments[1]])

    return pointer(pointer, types.int64), generate
