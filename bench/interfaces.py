"""Times the command from start to exit through each of its interfaces, at one size and at ten times
that, to show what grows faster than its input.

usage: interfaces.py BUILD_DIR [WORD...]      only the rows whose names hold one of the words
"""

import json
import os
import random
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
MPIEXEC = [*shlex.split(os.environ.get("MPIEXEC") or "mpiexec"), "-n", "2"]
COLUMNS = 20

Job = dict[str, object]


@dataclass
class Row:
    name: str
    size: int
    job: Callable[[int], Job]  # it may write input files to the working directory
    words: Sequence[str] = ("run",)
    launcher: Sequence[str] = ()
    numpy: Callable[[], object] | None = None  # the same, from the same files


def spins(inputs_of: Callable[[int], Sequence[int]], count: int) -> Job:
    return {"kernels": [{"id": f"k{i}", "op": "spin", "in": [f"k{j}" for j in inputs_of(i)]}
                        for i in range(count)]}


def chain(count: int) -> Job:
    return spins(lambda i: range(max(i - 1, 0), i), count)


def fan(count: int) -> Job:
    return spins(lambda i: range(i) if i + 1 == count else range(min(i, 1)), count)


def tangle(count: int) -> Job:
    draw = random.Random(1)
    return spins(lambda i: draw.sample(range(i), min(i, 3)), count)


def applied(op: str, source: Job, output: str | None = None) -> Job:
    return {"kernels": [{"id": "A", **source}, {"id": "B", "op": op, "in": ["A"]}],
            "outputs": {"B": output} if output else []}


def small_tiles(launches: int) -> Job:
    return applied("cholesky", {"op": "spd", "n": 8 * round((6 * launches) ** (1 / 3))})


def square(op: str, output: str | None, elements: int) -> Job:
    return applied(op, {"op": "random", "shape": [round(elements**0.5)] * 2}, output)


def written(output: str, elements: int) -> Job:
    np.save("in.npy", np.random.default_rng(0).standard_normal((elements // COLUMNS, COLUMNS)))
    return {"inputs": {"A": "in.npy"}, "kernels": [], "outputs": {"A": output}}


def read(name: str, elements: int) -> Job:
    run(Row("", 0, partial(written, name)), elements, 1)
    return {"inputs": {"A": name}, "kernels": [{"id": "B", "op": "sum", "in": ["A"]}]}


ROWS = [
    Row("kernels in a chain", 50_000, chain),
    Row("kernels in a fan, out and in", 50_000, fan),
    Row("kernels in a tangle", 50_000, tangle),
    Row("kernels in a tangle, 2 ranks", 50_000, tangle, launcher=MPIEXEC),
    Row("kernels in a tangle, `check`", 50_000, tangle, ["check"]),
    Row("kernels in a tangle, `plan`", 50_000, tangle, ["plan"]),
    *(Row(f"launches of a Cholesky{name}", 200_000, small_tiles, ["run", "--tile", "8", *words], ranks)
      for name, words, ranks in [("", [], []), (", 2 ranks", [], MPIEXEC),
                                 (", with a page", ["--report", "run.html"], []),
                                 (", with a trace", ["--trace", "trace.json"], []),
                                 (", with `--checkpoint`", ["--checkpoint", "saved"], [])]),
    Row("elements through a plugin", 10_000_000, partial(square, "box_cox", None),
        ["run", "--plugin", str(BUILD / "examples/.libs/plugin.so")]),
    Row("elements of a square to .npy", 5_000_000, partial(square, "neg", "out.npy")),
    Row("elements from .npy to .npy", 5_000_000, partial(written, "out.npy"),
        numpy=lambda: np.save("peer.npy", np.load("in.npy"))),
    Row("elements from .npy to .csv", 500_000, partial(written, "out.csv"),
        numpy=lambda: np.savetxt("peer.csv", np.load("in.npy"), "%.17g", ",")),
    Row("elements from .csv, summed", 500_000, partial(read, "in.csv"),
        numpy=lambda: np.loadtxt("in.csv", delimiter=",").sum()),
    Row("elements from .mtx, summed", 500_000, partial(read, "in.mtx"),
        numpy=lambda: np.loadtxt("in.mtx", skiprows=2).sum()),
]


def best_seconds(work: Callable[[], object], repeats: int) -> float:
    def once() -> float:
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(repeats))


def run(row: Row, size: int, repeats: int = 3) -> float:
    Path("job.json").write_text(json.dumps(row.job(size)))
    command = [*row.launcher, str(BUILD / "heddle"), row.words[0], "job.json", *row.words[1:]]
    return best_seconds(partial(subprocess.run, command, check=True, stdout=subprocess.DEVNULL,
                                stderr=subprocess.DEVNULL), repeats)


def main() -> None:
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1")
    print("| Count | Of | Time | Ten times as many | Growth | NumPy on those |")
    print("|--:|---|--:|--:|--:|--:|")
    for row in ROWS:
        if len(sys.argv) <= 2 or any(word in row.name for word in sys.argv[2:]):
            small, large = run(row, row.size), run(row, 10 * row.size)
            peer = f"{best_seconds(row.numpy, 2) * 1e3:,.0f} ms" if row.numpy else ""
            print(f"| {row.size:,} | {row.name} | {small * 1e3:,.0f} ms | {large * 1e3:,.0f} ms "
                  f"| {large / small:.1f}× | {peer} |", flush=True)


with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    main()
