"""How the kernels are compiled, and the two machine operations that numba has no name for.

The option `_nrt` and the cache's source stamp are the only uses of numba's internals. test_libraries.py checks both.

Do not rename a class that a kernel takes, such as `Counter` or `Model`. numba unpickles a cache by those names before
it sees that the cache is stale, so a clone that had run the old code would fail after a pull.
"""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from llvmlite import ir
from numba import njit, types
from numba.extending import intrinsic

# Kernels allocate nothing, so they can do without reference counts, which would cost more than the work itself.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_INNER: dict[str, Any] = {"no_cpython_wrapper": True}

_SOURCES = hashlib.sha256(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))).digest()


def kernel(function: Callable[..., Any]) -> Any:
    """Compile a function that Python calls, and keep the result on disk."""
    compiled: Any = njit(cache=True, nogil=True, **_OPTIONS)(function)
    # numba watches only the function's own file, and would go on using old copies of what it calls from the others.
    compiled._cache._cache_file._source_stamp = _SOURCES
    return compiled


# Only kernels can call a subroutine. Having no Python wrapper, it compiles in a fraction of the time.
subroutine: Any = njit(**_OPTIONS, **_INNER)
# Without reference counts, only a function that is pasted into its caller can return part of an array.
view: Any = njit(inline="always")
_operation: Any = intrinsic  # its type hints do not know that callers omit the typing context


@_operation
def lowest_bit(typing_context: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of a word that is not zero."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], ir.IntType(1)(1))

    return types.int64(types.int64), generate


@_operation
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
