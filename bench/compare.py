#!/usr/bin/env python3
"""Runs heddle and its peers in turn on the same work, and prints a table.

usage: compare.py BUILD_DIR [WORD...]      only the rows whose names hold one of the words

Each peer first searches for its best setting. heddle keeps its defaults.
"""

import json
import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import array_rows

ROUNDS = int(os.environ.get("ROUNDS") or 5)
CORES = 2
JOBS = Path(__file__).resolve().parent.parent / "jobs"
BUILD = Path(sys.argv[1] if len(sys.argv) > 1 else "build").resolve()
MPIEXEC = [*shlex.split(os.environ.get("MPIEXEC") or "mpiexec"), "-n", str(CORES)]

Timer = Callable[[], float]


def output_of(command: list[str]) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{shlex.join(command)} failed:\n{done.stderr}")
    return done.stdout


def drive(command: list[str]) -> tuple[float, str]:
    """The seconds and the setting that a driver prints."""
    fields = dict(word.split("=", 1) for word in output_of(command).split())
    return float(fields["seconds"]), fields["setting"]


def on_cpu(launcher: list[str]) -> list[str]:
    return ["env", f"HEDDLE_THREADS={1 if launcher else CORES}", "HEDDLE_DEVICE=cpu"]


def job_seconds(launcher: list[str], job: str, n: int) -> float:
    """The best of three runs in one process, as a peer's driver gives."""
    with tempfile.TemporaryDirectory() as folder:
        return drive([*launcher, *on_cpu(launcher), str(BUILD / "bench/job"), str(JOBS / job),
                      folder, f"n={n}"])[0]


def command_seconds(job: str, n: int) -> float:
    """The best of three commands, each of which has to touch its memory for the first time."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"

        def once() -> float:
            output_of([*MPIEXEC, *on_cpu(MPIEXEC), str(BUILD / "heddle"), "run", str(JOBS / job),
                       "--set", f"n={n}", "--out", folder, "--report", str(report)])
            return float(json.loads(report.read_text())["timing"]["run_s"])

        return min(once() for _ in range(3))


def small_job_seconds() -> float:
    with tempfile.TemporaryDirectory() as folder:
        start = time.perf_counter()
        output_of([str(BUILD / "heddle"), "run", str(JOBS / "regression.json"),
                   "--set", "rows=1000", "--out", folder])
        return time.perf_counter() - start


@dataclass
class Row:
    name: str
    heddle: Timer | None
    peer_name: str = ""
    peer: list[str] | None = None  # a driver's command, which takes its setting last
    launcher: list[str] | None = None
    twin: list[str] | None = None  # a driver of heddle that takes the peer's setting too
    setting: str = ""  # the peer's, where it is not to search
    busy_loops: int = 0


def on_ranks(op: str, n: int, peer: str) -> Row:
    """The sample job of that name. heddle's time includes making its matrices."""
    return Row(f"`{op}`, n = {n}, {CORES} ranks", partial(job_seconds, MPIEXEC, f"{op}.json", n),
               peer, [str(BUILD / f"bench/peer_{peer}"), str(n)], MPIEXEC)


def as_command(op: str, n: int, peer: str) -> Row:
    row = on_ranks(op, n, peer)
    row.name += ", `heddle run`"
    row.heddle = partial(command_seconds, f"{op}.json", n)
    return row


def cyclic_cholesky(n: int) -> Row:
    """On pdpotrf's own matrix, in place, with the conversion both ways."""
    return Row(f"`cholesky` of a block-cyclic matrix, n = {n}, {CORES} ranks", None,
               "pdpotrf", [str(BUILD / "bench/peer_pdpotrf"), str(n)], MPIEXEC,
               [*MPIEXEC, *on_cpu(MPIEXEC), str(BUILD / "bench/cyclic_cholesky"), str(n)])


def array_work() -> list[Row]:
    return [Row(pair.name, partial(lambda command: drive(command)[0], pair.heddle), pair.peer_name,
                pair.peer) for pair in array_rows.pairings(BUILD, CORES)]


def empty_launches(pattern: str) -> Row:
    work = [pattern, "200000"]
    return Row(f"Empty launch, {pattern}, {CORES} threads",
               lambda: drive([str(BUILD / "bench/launches"), *work])[0],
               "StarPU", [str(BUILD / "bench/peer_starpu"), *work])


def shared_core(n: int) -> Row:
    row = on_ranks("cholesky", n, "pdpotrf")
    row.name += ", one sharing its core with three busy loops"
    row.busy_loops = 3
    return row


def against_limit(n: int, launcher: list[str]) -> Row:
    """One product of as many flops, with no messages."""
    return Row(f"`cholesky`, n = {n}, {CORES} {'ranks' if launcher else 'threads'}",
               partial(job_seconds, launcher, "cholesky.json", n), "dgemm, same flops",
               [str(BUILD / "bench/peer_dgemm"), str(round(n / 6 ** (1 / 3)))], MPIEXEC)


def stencils() -> list[Row]:
    """The times are METGs: the shortest launch at which the cores are still half busy with work."""
    rows = []
    for width in "2", "16":
        def own(launcher: list[str], mode: str, width: str = width) -> Timer:
            return lambda: drive([*launcher, *on_cpu(launcher), str(BUILD / "bench/stencil_heddle"),
                                  width, mode])[0]

        name = f"Stencil METG, width {width}, {CORES}"
        for peer, driver in ("oneTBB", "tbb"), ("LLVM OpenMP", "openmp"), ("StarPU", "starpu"):
            rows.append(Row(f"{name} threads, first run", own([], "first"), peer,
                            [str(BUILD / f"bench/stencil_{driver}"), width]))
        rows.append(Row(f"{name} threads, replay", own([], "replay"), "oneTBB",
                        [str(BUILD / "bench/stencil_tbb"), width], setting="replay"))
        for mode, label in ("first", "first run"), ("replay", "replay"):
            rows.append(Row(f"{name} ranks, {label}", own(MPIEXEC, mode), "MPI by hand",
                            [str(BUILD / "bench/stencil_mpi"), width], MPIEXEC))
    return rows


@contextmanager
def busy_loops(count: int) -> Iterator[None]:
    """On the core of the last rank."""
    core = sorted(os.sched_getaffinity(0))[CORES - 1]
    loops = [subprocess.Popen(["taskset", "-c", str(core), "sh", "-c", "while :; do :; done"])
             for _ in range(count)]
    try:
        yield
    finally:
        for loop in loops:
            loop.kill()
            loop.wait()


def programs(count: int, folder: Path) -> Row:
    """Layers of 100, where each waits for two of the layer before. Both times are start to exit."""
    after = {f"k{i}": [f"k{i - 100}", f"k{i - 100 ^ 1}"] if i >= 100 else [] for i in range(count)}
    kernels = [{"id": name, "op": "exec", "argv": ["/bin/true"], "after": earlier}
               for name, earlier in after.items()]
    (folder / "job.json").write_text(json.dumps({"heddle": 1, "kernels": kernels}))
    rules = "".join(f"{name}: {' '.join(earlier)}; /bin/true\n" for name, earlier in after.items())
    (folder / "Makefile").write_text(f"all: {' '.join(after)}\n{rules}")

    def seconds() -> float:
        out = tempfile.mkdtemp(dir=folder)
        start = time.perf_counter()
        output_of([str(BUILD / "heddle"), "run", str(folder / "job.json"), "--out", out])
        return time.perf_counter() - start

    return Row(f"exec of /bin/true, {count} kernels", seconds,
               "make", [str(Path(__file__).resolve().with_name("peer_make.py")), str(folder)])


def duration(seconds: float) -> str:
    for unit, size in ("s", 1.0), ("ms", 1e-3):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e6:.3g} µs"


best_settings: dict[str, str] = {}


def measure(row: Row) -> list[str]:
    if not row.peer or not Path(row.peer[0]).exists():
        own = duration(statistics.median(row.heddle() for _ in range(ROUNDS))) if row.heddle else ""
        return [row.name, own, f"{row.peer_name} is not installed" if row.peer_name else "", "", ""]
    command = [*(row.launcher or []), *row.peer]
    key = shlex.join(command)
    if not row.setting and key not in best_settings:
        best_settings[key] = drive(command)[1]
    setting = row.setting or best_settings[key]
    heddle = row.heddle or (lambda: drive([*(row.twin or []), setting])[0])
    with busy_loops(row.busy_loops):
        pairs = [(heddle(), drive([*command, setting])[0]) for _ in range(ROUNDS)]
    ratios = [peer / own for own, peer in pairs]
    own, peer = (duration(statistics.median(side)) for side in zip(*pairs))
    return [row.name, own, f"{row.peer_name} ({setting})", peer,
            f"{statistics.median(ratios):.2f}× ({min(ratios):.2f} to {max(ratios):.2f})"]


def main(scratch: Path) -> None:
    os.environ.update(OMPI_ALLOW_RUN_AS_ROOT="1", OMPI_ALLOW_RUN_AS_ROOT_CONFIRM="1",
                      OPENBLAS_NUM_THREADS="1", HEDDLE_THREADS=str(CORES))
    rows = [against_limit(6144, []), against_limit(6144, MPIEXEC),
            on_ranks("cholesky", 6144, "pdpotrf"), as_command("cholesky", 6144, "pdpotrf"),
            on_ranks("cholesky", 2048, "pdpotrf"), as_command("cholesky", 2048, "pdpotrf"),
            shared_core(6144), cyclic_cholesky(6144), cyclic_cholesky(2048),
            on_ranks("solve", 8192, "pdposv"), as_command("solve", 8192, "pdposv"),
            on_ranks("lu", 6144, "pdgetrf"), as_command("lu", 6144, "pdgetrf"),
            on_ranks("matmul", 4096, "pdgemm"), on_ranks("matmul", 4096, "dgemm"), *array_work(),
            empty_launches("independent"), empty_launches("chain"), *stencils(),
            programs(5000, scratch), Row("A small job, start to exit", small_job_seconds)]
    print(output_of([str(BUILD / "heddle"), "topo", "--device", "cpu"]))
    print(f"Medians of {ROUNDS} rounds; the ratio is the peer's time over heddle's, with its range.\n")
    print("| Work | heddle | Peer (best setting) | Its time | Ratio |\n|---|---|---|---|---|")
    for row in rows:
        if len(sys.argv) <= 2 or any(word in row.name for word in sys.argv[2:]):
            print("| " + " | ".join(measure(row)) + " |", flush=True)


with tempfile.TemporaryDirectory() as scratch_folder:
    main(Path(scratch_folder))
