"""Sixteen numbers in one CPU register, for kernels.

Loops over a few classes are too short for the compiler to vectorise, so the engine says it
outright. LLVM maps these operations to whatever the processor has, with the same results.
Nothing here checks bounds.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

LANES = 16
WORD = 64

intrinsic: Any = extending.intrinsic  # callers omit its first argument, which mypy cannot know

_INT = ir.IntType(32)
_LONG = ir.IntType(64)
_INTS = ir.VectorType(_INT, LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


class Vector(types.Type):
    """The numba type of sixteen int32 or sixteen float32."""

    def __init__(self, scalar: Any, layout: ir.VectorType) -> None:
        self.scalar, self.layout = scalar, layout
        super().__init__(f"{scalar}x{LANES}")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.layout)


ints, floats = Vector(types.int32, _INTS), Vector(types.float32, _FLOATS)


def _define(operation: Any, on_ints: str, on_floats: str) -> None:
    """Give vectors of one type an operator, from the names of LLVM's instructions."""

    @type_callable(operation)
    def result_type(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, Vector) and a == b else None

    @lower_builtin(operation, Vector, Vector)
    def emit(_: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, on_ints if signature.return_type == ints else on_floats)(*args)


_define(operator.add, "add", "fadd")
_define(operator.sub, "sub", "fsub")
_define(operator.mul, "mul", "fmul")
_define(operator.truediv, "sdiv", "fdiv")
_define(operator.and_, "and_", "and_")


def _pointer(context: Any, builder: Any, signature: Any, args: Any, to: ir.Type) -> Any:
    """The address of item `args[1]` of the contiguous array `args[0]`."""
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), to.as_pointer())


def _pair_pointer(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.gep(builder.bitcast(data, _LONG.as_pointer()), [args[1]])


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INTS, order))


def _nonzero_bits(builder: Any, vector: Any) -> Any:
    flags = builder.icmp_unsigned("!=", vector, ir.Constant(vector.type, None))
    return builder.bitcast(flags, ir.IntType(vector.type.count))


@intrinsic
def load(_: Any, array: Any, at: Any) -> Any:
    """Sixteen int32 from flat position `at`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, args, _INTS), align=4)

    return ints(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, at: Any, vector: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pointer(context, builder, signature, args, vector.layout), align=4)

    return types.void(array, types.intp, vector), emit


@intrinsic
def load_signed(_: Any, array: Any, at: Any) -> Any:
    """Eight signed int32 from flat position `at`, each as its negative and its positive part."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        half = ir.VectorType(_INT, LANES // 2)
        signed = builder.load(_pointer(context, builder, signature, args, half), align=4)
        order = [lane // 2 + lane % 2 * half.count for lane in range(LANES)]
        both = builder.shuffle_vector(builder.neg(signed), signed, ir.Constant(_INTS, order))
        zeros = ir.Constant(_INTS, None)
        return builder.select(builder.icmp_signed(">", both, zeros), both, zeros)

    return ints(array, types.intp), emit


@intrinsic
def load_pair(_: Any, array: Any, pair: Any) -> Any:
    """The int32 at flat positions 2 * pair and the next, as the low and high half of an int64."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_pair_pointer(context, builder, signature, args), align=4)

    return types.int64(array, types.intp), emit


@intrinsic
def store_pair(_: Any, array: Any, pair: Any, both: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _pair_pointer(context, builder, signature, args), align=4)

    return types.void(array, types.intp, types.int64), emit


@intrinsic
def take_next(_: Any, counters: Any, at: Any, count: Any) -> Any:
    """Add to an int64 that threads share, and give what it was before."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _pointer(context, builder, signature, args, _LONG)
        return builder.atomic_rmw("add", pointer, args[2], "monotonic")

    return types.int64(counters, types.intp, types.int64), emit


@intrinsic
def add_one(_: Any, array: Any, at: Any, amount: Any) -> Any:
    """Add to the single int32 at flat position `at`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _pointer(context, builder, signature, args, _INT)
        builder.store(builder.add(builder.load(pointer), args[2]), pointer)

    return types.void(array, types.intp, types.int32), emit


@intrinsic
def prefetch(_: Any, array: Any, at: Any) -> Any:
    """Start to bring flat position `at` into cache."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        pointer = _pointer(context, builder, signature, args, ir.IntType(8))
        kind = ir.FunctionType(ir.VoidType(), [pointer.type, _INT, _INT, _INT])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer.type], kind)
        builder.call(function, [pointer, _INT(0), _INT(3), _INT(1)])  # read, keep, data

    return types.void(array, types.intp), emit


@intrinsic
def spread(_: Any, number: Any) -> Any:
    """One number in every lane."""
    vector = floats if isinstance(number, types.Float) else ints

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(vector.layout, None), args[0], _INT(0))
        return _shuffle(builder, first, [0] * LANES)

    return vector(vector.scalar), emit


@intrinsic
def to_float(_: Any, vector: Any) -> Any:
    return floats(ints), lambda _, builder, __, args: builder.sitofp(args[0], _FLOATS)


@intrinsic
def transpose(_: Any, array: Any, at: Any, stride: Any, out: Any, out_at: Any) -> Any:
    """Take sixteen vectors that lie `stride` apart, and store their lanes as sixteen vectors."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def address(which: int, start: Any, step: Any, count: int) -> Any:
            data = context.make_array(signature.args[which])(context, builder, args[which]).data
            place = builder.add(start, builder.mul(step, step.type(count)))
            return builder.bitcast(builder.gep(data, [place]), _INTS.as_pointer())

        half = LANES // 2
        zipped = [lane // 2 + lane % 2 * LANES for lane in range(LANES)]
        orders = [ir.Constant(_INTS, [first + lane for lane in zipped]) for first in (0, half)]
        rows = [builder.load(address(0, args[1], args[2], i), align=4) for i in range(LANES)]
        for _ in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(a, b, order) for a, b in pairs for order in orders]
        for i, row in enumerate(rows):
            builder.store(row, address(3, args[4], args[4].type(LANES), i), align=4)

    return types.void(array, types.intp, types.intp, out, types.intp), emit


@intrinsic
def lane_sum(_: Any, vector: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        add, total = builder.add if vector == ints else builder.fadd, args[0]
        for step in (8, 4, 2, 1):
            total = add(total, _shuffle(builder, total, [lane ^ step for lane in range(LANES)]))
        return builder.extract_element(total, _INT(0))

    return vector.scalar(vector), emit


@intrinsic
def any_lane(_: Any, vector: Any) -> Any:
    """Whether some lane is not zero."""

    def emit(_: Any, builder: Any, __: Any, args: Any) -> Any:
        bits = _nonzero_bits(builder, args[0])
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(ints), emit


@intrinsic
def flag_word(_: Any, flags: Any, at: Any) -> Any:
    """Sixty-four one-byte flags from position `at`, as the bits of a word."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pointer = _pointer(context, builder, signature, args, ir.VectorType(ir.IntType(8), WORD))
        return _nonzero_bits(builder, builder.load(pointer, align=1))

    return types.int64(flags, types.intp), emit


@intrinsic
def pair_word(_: Any, array: Any, pair: Any) -> Any:
    """Which of sixty-four pairs are not zero, as the bits of a word."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        pairs = ir.VectorType(_LONG, WORD).as_pointer()
        pointer = builder.bitcast(_pair_pointer(context, builder, signature, args), pairs)
        return _nonzero_bits(builder, builder.load(pointer, align=4))

    return types.int64(array, types.intp), emit


@intrinsic
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not zero."""
    undefined_at_zero = ir.IntType(1)(1)
    return word(word), lambda _, builder, __, args: builder.cttz(args[0], undefined_at_zero)
