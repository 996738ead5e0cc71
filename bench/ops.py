"""Times every op at a small and a large size beside NumPy or SciPy, with the same threads.

usage: ops.py BUILD-FOLDER [WORD...]

The words pick rows by their names. Both sides start from arrays in memory and end with a new one.
heddle's time includes building and planning its graph. Each figure is the best of several runs.
"""

from __future__ import annotations

import os
import sys
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Callable, Sequence

import numpy as np
import scipy.linalg
import scipy.spatial
import scipy.special

import array_work
from libheddle import Attribute, Context, Graph

Shape = tuple[int, ...]
Inputs = Callable[[int], Sequence[np.ndarray]]

RANDOM = np.random.default_rng(0)


@dataclass
class Row:
    name: str
    sizes: tuple[int, int]  # small and large
    inputs: Inputs  # from a size
    ours: Callable[..., int]  # adds kernels over the inputs to a Graph, and gives the last
    theirs: Callable[..., object]  # from the inputs
    compare: bool = True  # the first results must agree


def op(name: str, **attributes: Attribute) -> Callable[..., int]:
    """One kernel over all of a row's inputs."""
    return lambda graph, *inputs: graph(name, *inputs, **attributes)


def uniform(*shape: int, dtype: type = np.float64) -> np.ndarray:
    return RANDOM.random(shape, dtype)


def vectors(count: int, dtype: type = np.float64) -> Inputs:
    return lambda n: [uniform(n, dtype=dtype) for _ in range(count)]


def squares(count: int, dtype: type = np.float64) -> Inputs:
    return lambda n: [uniform(n, n, dtype=dtype) for _ in range(count)]


def spd(n: int) -> np.ndarray:
    a = uniform(n, n)
    return a + a.T + 2 * n * np.eye(n)


def halves(inputs: Inputs) -> Inputs:
    return lambda n: [array.astype(np.float16) for array in inputs(n)]


def added_to_diagonal(a: np.ndarray, d: np.ndarray) -> np.ndarray:
    result = a.copy()
    result[np.diag_indices_from(a)] += d
    return result


def generator(name: str, sizes: tuple[int, int], attributes: Callable[[int], dict[str, Attribute]],
              theirs: Callable[[int], object], compare: bool = True) -> Row:
    """An op with no inputs, which gets the size in their place."""
    return Row(name, sizes, lambda n: [np.array(n)],
               lambda graph, n: graph(name.split()[0], **attributes(int(n))),
               lambda n: theirs(int(n)), compare)


LENGTHS, EDGES = (1000, 1 << 24), (64, 2048)

GENERATORS = [
    generator("random", LENGTHS, lambda n: {"shape": [n]}, RANDOM.random, False),
    generator("random normal", LENGTHS, lambda n: {"shape": [n], "dist": "normal"},
              RANDOM.standard_normal, False),
    generator("spd", (64, 4096), lambda n: {"n": n}, spd, False),
    generator("eye", (64, 4096), lambda n: {"n": n}, np.eye),
    generator("fill", LENGTHS, lambda n: {"shape": [n], "value": 2.0}, partial(np.full, fill_value=2.0)),
]

ELEMENTWISE = [
    Row("add", LENGTHS, vectors(2), op("add"), np.add),
    Row("mul", LENGTHS, vectors(2), op("mul"), np.multiply),
    *(Row(name, LENGTHS, vectors(2), op(name), theirs) for name, theirs in {
        "sub": np.subtract, "div": np.divide, "pow": np.power, "maximum": np.maximum,
        "minimum": np.minimum, "less": np.less, "greater": np.greater, "equal": np.equal}.items()),
    Row("where", LENGTHS, vectors(3), op("where"), np.where),
    *(Row(name, LENGTHS, vectors(1), op(name), theirs) for name, theirs in {
        "neg": np.negative, "abs": np.abs, "exp": np.exp, "log": np.log, "sqrt": np.sqrt,
        "sin": np.sin, "cos": np.cos, "tanh": np.tanh, "relu": partial(np.maximum, 0),
        "sigmoid": scipy.special.expit, "gelu": lambda a: a * scipy.special.ndtr(a),
        "isnan": np.isnan, "sum": np.sum, "mean": np.mean, "max": np.max, "min": np.min}.items()),
    Row("fused_add_sigmoid", LENGTHS, vectors(2), op("fused_add_sigmoid"),
        lambda a, b: scipy.special.expit(a + b)),
    Row("fused_mul_relu", LENGTHS, vectors(2), op("fused_mul_relu"), lambda a, b: np.maximum(a * b, 0)),
    Row("fused_matmul_add_relu", EDGES, lambda n: [uniform(n, n), uniform(n, n), uniform(n)],
        op("fused_matmul_add_relu"), lambda a, b, c: np.maximum(a @ b + c, 0)),
    Row("add broadcast", (64, 4096), lambda n: [uniform(n, n), uniform(n)], op("add"), np.add),
    Row("prod", LENGTHS, lambda n: [1 + uniform(n) / n], op("prod"), np.prod),
    Row("sum of rows", (64, 4096), squares(1), op("sum", axis=0), partial(np.sum, axis=0)),
    Row("sum of columns", (64, 4096), squares(1), op("sum", axis=1), partial(np.sum, axis=1)),
    Row("softmax", (64, 4096), squares(1), op("softmax"), partial(scipy.special.softmax, axis=-1)),
    Row("fused sum(sigmoid(a+b)*c)", (1000, 1 << 25), vectors(3, np.float32),
        lambda g, a, b, c: g("sum", g("mul", g("sigmoid", g("add", a, b)), c)),
        lambda a, b, c: np.sum(1 / (1 + np.exp(-(a + b))) * c)),
]


def product(name: str, sizes: tuple[int, int], shapes: Callable[[int], Sequence[Shape]]) -> Row:
    return Row(f"matmul {name}", sizes, lambda n: [uniform(*shape) for shape in shapes(n)],
               op("matmul"), np.matmul)


def convolution(name: str, sizes: tuple[int, int], shape: Callable[[int], Shape], outputs: int) -> Row:
    return Row(f"conv2d {name}", sizes,
               lambda n: [uniform(*of, dtype=np.float32)
                          for of in (shape(n), (outputs, shape(n)[1], 3, 3), (outputs,))],
               op("conv2d", pad=1), array_work.convolve)


PRODUCTS = [
    Row("matmul", EDGES, squares(2), op("matmul"), np.matmul),
    Row("xtwx", (1000, 500_000), lambda n: [uniform(n, 64), uniform(n)], op("xtwx"),
        lambda x, w: x.T @ (w[:, None] * x)),
    Row("xtwx unweighted", (1000, 500_000), lambda n: [uniform(n, 64)], op("xtwx"),
        lambda x: x.T @ x),
    Row("xtwx wide", (200, 8000), lambda n: [uniform(n, n // 8), uniform(n)], op("xtwx"),
        lambda x, w: x.T @ (w[:, None] * x)),
    Row("matmul f32", EDGES, squares(2, np.float32), op("matmul"), np.matmul),
    product("odd", (61, 1999), lambda n: ((n, n - 22), (n - 22, n + 14))),
    product("tall", (1000, 500_000), lambda n: ((n, 64), (64, 16))),
    product("wide", (1000, 500_000), lambda n: ((16, 64), (64, n))),
    product("deep", (1000, 500_000), lambda n: ((32, n), (n, 32))),
    product("outer", (64, 4096), lambda n: ((n, 8), (8, n))),
    product("matrix-vector", (64, 6000), lambda n: ((n, n), (n,))),
    product("vector-matrix", (64, 6000), lambda n: ((n,), (n, n))),
    product("dot", LENGTHS, lambda n: ((n,), (n,))),
    product("batch of 3 × 3", (100, 1_000_000), lambda n: ((n, 3, 3), (n, 3, 3))),
    product("batch of vectors", (100, 1_000_000), lambda n: ((n, 4, 4), (n, 4, 1))),
    product("batch of 32 × 32", (4, 10_000), lambda n: ((n, 32, 32), (n, 32, 32))),
    product("batch by one", (4, 1000), lambda n: ((n, 8, 512), (512, 512))),
    *(Row(f"cdist in {d}-d", (64, 3000), lambda n, d=d: [uniform(n, d), uniform(n, d)], op("cdist"),
          scipy.spatial.distance.cdist) for d in (3, 100)),
    convolution("batch", (1, 32), lambda n: (n, 64, 56, 56), 64),
    convolution("one image", (16, 1024), lambda n: (1, 3, n, n), 16),
    convolution("many channels", (16, 512), lambda n: (8, n, 14, 14), 512),
    *(Row(f"attention {name}", (64, 2048), lambda n: [array_work.normal(1, 8, n, 64) for _ in "qkv"],
          op("attention", causal=causal), partial(array_work.head_by_head, causal=causal))
      for name, causal in (("f32", False), ("causal f32", True))),
    Row("attention one query", (64, 16384),
        lambda n: [array_work.normal(2, 8, length, 64) for length in (1, n, n)], op("attention"),
        array_work.whole_batch),
]

SOLVERS = [
    Row("cholesky", (64, 3072), lambda n: [spd(n)], op("cholesky"),
        partial(scipy.linalg.cholesky, lower=True)),
    Row("solve_triangular", EDGES, lambda n: [np.tril(spd(n)), uniform(n, n)],
        op("solve_triangular"), partial(scipy.linalg.solve_triangular, lower=True)),
    Row("solve spd", (64, 3072), lambda n: [spd(n), uniform(n)], op("solve", assume="spd"),
        partial(scipy.linalg.solve, assume_a="pos")),
    Row("solve general", (64, 3072), lambda n: [uniform(n, n), uniform(n)], op("solve"),
        np.linalg.solve),
    Row("solve_triangular vector", (64, 4096), lambda n: [np.tril(spd(n)), uniform(n)],
        op("solve_triangular"), partial(scipy.linalg.solve_triangular, lower=True)),
    Row("lstsq", (1000, 1_000_000), lambda n: [uniform(n, 64), uniform(n)], op("lstsq"),
        partial(np.linalg.lstsq, rcond=None)),
    Row("lu", EDGES, squares(1), op("lu"), scipy.linalg.lu),
    # NumPy leaves the signs to LAPACK.
    Row("qr", EDGES, squares(1), op("qr"), np.linalg.qr, compare=False),
    Row("qr tall", (1000, 200_000), lambda n: [uniform(n, 64)], op("qr"), np.linalg.qr,
        compare=False),
]

SIDES = (64, 4096)

SHAPES = [
    Row("copy", LENGTHS, vectors(1), op("copy"), np.copy),
    Row("cast f64 f32", LENGTHS, vectors(1), op("cast", dtype="f32"), lambda a: a.astype("f4")),
    Row("cast f32 f16", LENGTHS, vectors(1, np.float32), op("cast", dtype="f16"),
        lambda a: a.astype("f2")),
    Row("cast f64 f16", LENGTHS, vectors(1), op("cast", dtype="f16"), lambda a: a.astype("f2")),
    Row("transpose", (64, 4000), squares(1), op("transpose"), lambda a: a.T.copy()),
    Row("transpose f32", (64, 4000), squares(1, np.float32), op("transpose"), lambda a: a.T.copy()),
    Row("transpose heads", (4, 1024), lambda n: [uniform(16, n, 16, 64, dtype=np.float32)],
        op("transpose", axes=[0, 2, 1, 3]), lambda a: a.transpose(0, 2, 1, 3).copy()),
    Row("reshape", SIDES, squares(1), op("reshape", shape=[-1, 8, 32]),
        lambda a: a.reshape(-1, 8, 32).copy()),
    Row("slice", SIDES, squares(1), op("slice", start=[1, 3], stop=[-1, -2]),
        lambda a: a[1:-1, 3:-2].copy()),
    Row("slice steps", SIDES, squares(1), op("slice", step=[2, -1]), lambda a: a[::2, ::-1].copy()),
    Row("concat", (64, 3000), squares(2), op("concat"), lambda a, b: np.concatenate([a, b])),
    Row("concat columns", (1000, 1 << 20), lambda n: [uniform(n, 1), uniform(n, 15)],
        op("concat", axis=1), lambda a, b: np.concatenate([a, b], 1)),
    Row("size", SIDES, squares(1), op("size"), lambda a: np.array(float(a.size))),
    Row("diag", SIDES, squares(1), op("diag"), lambda a: np.diag(a).copy()),
    Row("diag vector", SIDES, vectors(1), op("diag"), np.diag),
    Row("add_diag", SIDES, lambda n: [uniform(n, n), uniform(n)], op("add_diag"), added_to_diagonal),
    Row("add f16", LENGTHS, halves(vectors(2)), op("add"), np.add),
    Row("matmul f16", EDGES, halves(squares(2)), op("matmul"),
        lambda a, b: a.astype("f4") @ b.astype("f4")),
]

SPECTRA = [
    Row("eigh", (64, 1500), lambda n: [spd(n)], op("eigh"), np.linalg.eigh),
    *(Row(name, sizes, inputs, op("svd"), partial(np.linalg.svd, full_matrices=False), compare=False)
      for name, sizes, inputs in [
        ("svd", (64, 1200), squares(1)),
        ("svd tall", (1000, 200_000), lambda n: [uniform(n, 64)]),
        ("svd wide", (1000, 50_000), lambda n: [uniform(64, n)])]),
]

ROWS = [
    *SPECTRA,
    *GENERATORS,
    *SHAPES,
    *ELEMENTWISE,
    *PRODUCTS,
    *SOLVERS,
]


def best_seconds(work: Callable[[], object]) -> tuple[float, object]:
    """The best of at least two runs, and of as many as fit in a quarter of a second."""
    times: list[float] = []
    while len(times) < 2 or sum(times) < 0.25 and len(times) < 200:
        result = None
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def require_agreement(name: str, ours: np.ndarray, theirs: object) -> None:
    expected = np.asarray(theirs[0] if isinstance(theirs, tuple) else theirs, ours.dtype)
    tolerance = np.finfo(ours.dtype).eps ** 0.5 * np.abs(expected).max()
    if ours.shape != expected.shape or not np.abs(ours - expected).max() <= tolerance:
        sys.exit(f"{name}: heddle's result differs from the peer's")


def measure(context: Context, row: Row, size: int) -> tuple[float, float]:
    inputs = row.inputs(size)

    def run() -> np.ndarray:
        graph = Graph(context)
        return graph.finish(row.ours(graph, *inputs))[0]

    ours_s, ours = best_seconds(run)
    theirs_s, theirs = best_seconds(lambda: row.theirs(*inputs))
    if row.compare:
        require_agreement(row.name, np.asarray(ours), theirs)
    # OpenBLAS's threads spin for a while after a call, on the cores that heddle needs next.
    time.sleep(0.15)
    return ours_s, theirs_s


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    words = set(sys.argv[2:])
    rows = [row for row in ROWS if not words or words & {row.name, *row.name.split()}]
    if not rows:
        sys.exit("no row has such a name")
    threads = int(os.environ.get("OPENBLAS_NUM_THREADS", len(os.sched_getaffinity(0))))
    context = Context(Path(sys.argv[1]), threads)
    print(f"{threads} threads, NumPy {np.__version__}, SciPy {scipy.__version__}; times in ms")
    print(f"{'':28}" + f"{'size':>10}{'heddle':>10}{'peer':>10}{'speed-up':>10}" * 2)
    for row in rows:
        line = f"{row.name:28}"
        for size in row.sizes:
            ours_s, theirs_s = measure(context, row, size)
            line += f"{size:10}{ours_s * 1e3:10.3f}{theirs_s * 1e3:10.3f}{theirs_s / ours_s:10.2f}"
        print(line + ("  slower" if ours_s > theirs_s else ""), flush=True)


if __name__ == "__main__":
    main()
