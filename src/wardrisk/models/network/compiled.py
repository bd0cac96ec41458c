"""How the kernels are compiled, and the two machine operations that numba has no name for."""

from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

# Kernels allocate nothing, so they can do without reference counts, which would cost more than the work itself.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}

kernel: Any = njit(cache=True, nogil=True, **_OPTIONS)
# Only kernels can call a subroutine. Having no Python wrapper, it compiles in a fraction of the time.
subroutine: Any = njit(no_cpython_wrapper=True, **_OPTIONS)
# Without reference counts, only a function that is pasted into its caller can return part of an array.
view: Any = njit(inline="always")


@intrinsic
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of a word that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@intrinsic
def add_bits(typing_context: Any, counters: Any, start: Any, word: Any) -> Any:
    """Add bit i of `word` to the byte `counters[start + i]`, for all 64 bits, as one vector operation."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        array, offset, bits = arguments
        lanes = ir.VectorType(ir.IntType(8), 64)
        data = context.make_array(signature.args[0])(context, builder, array).data
        address = builder.bitcast(builder.gep(data, [offset]), lanes.as_pointer())
        ones = builder.zext(builder.bitcast(bits, ir.VectorType(ir.IntType(1), 64)), lanes)
        builder.store(builder.add(builder.load(address, typ=lanes, align=1), ones), address, align=1)
        return context.get_dummy_value()

    return types.void(types.uint8[::1], types.int64, types.int64), generate
