"""Times one side of a piece of array work, at its best setting.

usage: peer_arrays.py BUILD_DIR THREADS WORK heddle|numpy|dask|torch [SETTING]

Each side starts from arrays in memory and ends with a new one, and building its graph counts.
A peer's search goes to standard error, and compares each result with heddle's.
"""

from __future__ import annotations

import ctypes
import sys
import time
from functools import partial
from pathlib import Path
from typing import Callable, Iterator, Sequence

import numpy as np

from array_work import WORK, Work
from libheddle import Context, Graph
from ops import require_agreement

REPEATS = 3
CHUNK_ELEMENTS = [1 << 18, 1 << 20, 1 << 22]

Run = Callable[[], np.ndarray]
Settings = Iterator[tuple[str, Run]]


def use_blas_threads(count: int) -> None:
    ctypes.CDLL("libopenblas.so.0").openblas_set_num_threads(count)


def numpy_settings(work: Work, inputs: Sequence[np.ndarray], threads: int) -> Settings:
    use_blas_threads(threads)
    for way in work.numpy:
        yield way.__name__, partial(way, *inputs)


def dask_settings(work: Work, inputs: Sequence[np.ndarray], threads: int) -> Settings:
    import dask.array

    def run(way: Callable[..., dask.array.Array]) -> np.ndarray:
        return way(*arrays).compute(scheduler="threads", num_workers=threads)

    use_blas_threads(1)
    for elements in CHUNK_ELEMENTS:
        rows = elements // inputs[0][0].size
        # Cutting them, which copies them, is part of making the inputs.
        arrays = [dask.array.from_array(x, (rows, *x.shape[1:]), name=False) for x in inputs]
        for way in work.dask:
            yield f"{way.__name__},rows{rows}", partial(run, way)


def torch_settings(work: Work, inputs: Sequence[np.ndarray], threads: int) -> Settings:
    import torch

    torch.set_num_threads(threads)
    torch.set_grad_enabled(False)
    tensors = [torch.from_numpy(x) for x in inputs]
    # Its own threads and those of BLAS may get in each other's way.
    for blas_threads in sorted({1, threads}):
        use_blas_threads(blas_threads)
        for way in work.torch:
            yield f"{way.__name__},blas{blas_threads}", partial(way, *tensors)


def best_seconds(run: Run) -> float:
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return min(times)


def main() -> None:
    peers = {"numpy": numpy_settings, "dask": dask_settings, "torch": torch_settings}
    if len(sys.argv) not in (5, 6) or sys.argv[3] not in WORK or sys.argv[4] not in {"heddle", *peers}:
        sys.exit(f"{__doc__}\nWORK is one of: {', '.join(WORK)}")
    build, threads, name, side, *chosen = sys.argv[1:]
    work, context = WORK[name], Context(Path(build), int(threads))
    inputs = work.inputs()

    def run_heddle() -> np.ndarray:
        graph = Graph(context)
        return graph.finish(work.heddle(graph, *inputs))[0]

    if side == "heddle":
        print(f"seconds={best_seconds(run_heddle):.6g} setting=defaults")
        return
    ours = None if chosen else run_heddle()
    times = {}
    for setting, run in peers[side](work, inputs, int(threads)):
        if ours is not None:
            require_agreement(name, ours, run())
        if not chosen or setting in chosen:
            times[setting] = best_seconds(run)
            print(f"{side} {setting:30} {times[setting]:.4f} s", file=sys.stderr)
    if not times:
        sys.exit(f"{side} has no such setting for {name}")
    best = min(times, key=times.__getitem__)
    print(f"seconds={times[best]:.6g} setting={best}")


if __name__ == "__main__":
    main()
