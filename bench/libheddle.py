"""Just enough of heddle.h, through ctypes, to run kernels on NumPy arrays in memory."""

from __future__ import annotations

import ctypes
from ctypes import POINTER, c_bool, c_char_p, c_double, c_int, c_int32, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Sequence, Union

import numpy as np

Attribute = Union[float, str, Sequence[int]]

# By heddle_dtype.
DTYPES = [np.dtype(np.float64), np.dtype(np.float32), np.dtype(np.float16)]


class ArrayInfo(ctypes.Structure):
    _fields_ = [
        ("array", c_int32),
        ("id", c_char_p),
        ("result", c_char_p),
        ("op", c_char_p),
        ("first_result", c_bool),
        ("dtype", c_int),
        ("dtype_name", c_char_p),
        ("ndim", c_size_t),
        ("shape", c_int64 * 6),
        ("bytes", ctypes.c_uint64),
    ]


PROTOTYPES = {
    "create": (c_void_p, []),
    "error": (c_char_p, [c_void_p]),
    "configure": (c_int, [c_void_p, c_char_p, c_char_p]),
    "graph_create": (c_void_p, [c_void_p]),
    "graph_destroy": (None, [c_void_p]),
    "input": (c_int32, [c_void_p, c_char_p, c_void_p, c_int, c_size_t, POINTER(c_int64)]),
    "constant": (c_int32, [c_void_p, c_double]),
    "kernel": (c_int32, [c_void_p, c_char_p, c_char_p, c_size_t, POINTER(c_int32)]),
    "set_number": (c_int, [c_void_p, c_int32, c_char_p, c_double]),
    "set_text": (c_int, [c_void_p, c_int32, c_char_p, c_char_p]),
    "set_list": (c_int, [c_void_p, c_int32, c_char_p, c_size_t, POINTER(c_int64)]),
    "output": (c_int, [c_void_p, c_int32, c_void_p, c_size_t]),
    "check": (c_int, [c_void_p]),
    "run": (c_int, [c_void_p]),
    "describe_array": (c_bool, [c_void_p, c_size_t, POINTER(ArrayInfo)]),
}


def int64s(values: Sequence[int]) -> ctypes.Array[c_int64]:
    return (c_int64 * len(values))(*values)


class Context:
    def __init__(self, build: Path, threads: int) -> None:
        self.lib = ctypes.CDLL(str(build.resolve() / ".libs" / "libheddle.so"))
        for name, (result, arguments) in PROTOTYPES.items():
            function = getattr(self.lib, "heddle_" + name)
            function.restype, function.argtypes = result, arguments
        self.handle = self.lib.heddle_create()
        self.require(self.lib.heddle_configure(self.handle, b"threads", b"%d" % threads))

    def require(self, status: int) -> None:
        if status != 0:
            raise RuntimeError(self.lib.heddle_error(self.handle).decode())


class Graph:
    """Calling it adds a kernel: graph("sum", graph("mul", x, 2.0), axis=0).

    An input is a kernel's number (an int), a constant (a float) or a row-major NumPy array.
    """

    def __init__(self, context: Context) -> None:
        self.context, self.lib = context, context.lib
        self.handle = self.lib.heddle_graph_create(context.handle)
        self.inputs: dict[int, tuple[int, np.ndarray]] = {}

    def array(self, value: int | float | np.ndarray) -> int:
        if isinstance(value, int):
            return value
        if isinstance(value, float):
            return self.lib.heddle_constant(self.handle, value)
        if not value.flags.c_contiguous:
            raise ValueError("heddle takes row-major arrays")
        if id(value) not in self.inputs:
            array = self.lib.heddle_input(self.handle, None, value.ctypes.data,
                                          DTYPES.index(value.dtype), value.ndim, int64s(value.shape))
            self.inputs[id(value)] = (array, value)
        return self.inputs[id(value)][0]

    def __call__(self, op: str, *inputs: int | float | np.ndarray, **attributes: Attribute) -> int:
        arrays = (c_int32 * len(inputs))(*map(self.array, inputs))
        kernel = self.lib.heddle_kernel(self.handle, None, op.encode(), len(inputs), arrays)
        for name, value in attributes.items():
            where = (self.handle, kernel, name.encode())
            if isinstance(value, str):
                self.lib.heddle_set_text(*where, value.encode())
            elif isinstance(value, (int, float)):
                self.lib.heddle_set_number(*where, value)
            else:
                self.lib.heddle_set_list(*where, len(value), int64s(value))
        return kernel

    def results_of(self, kernel: int) -> dict[int, np.ndarray]:
        """A new array for each of the kernel's results, which are numbered from its own."""
        results: dict[int, np.ndarray] = {}
        info, index = ArrayInfo(), 0
        while self.lib.heddle_describe_array(self.handle, index, info):
            if info.array == kernel + len(results) and info.first_result != bool(results):
                results[info.array] = np.empty(info.shape[: info.ndim], DTYPES[info.dtype])
            index += 1
        return results

    def finish(self, kernel: int) -> list[np.ndarray]:
        """Runs the graph, destroys it, and gives the kernel's results."""
        try:
            self.context.require(self.lib.heddle_check(self.handle))
            results = self.results_of(kernel)
            for array, result in results.items():
                self.lib.heddle_output(self.handle, array, result.ctypes.data, result.nbytes)
            self.context.require(self.lib.heddle_run(self.handle))
            return list(results.values())
        finally:
            self.lib.heddle_graph_destroy(self.handle)
