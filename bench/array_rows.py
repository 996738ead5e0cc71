"""The rows of compare.py whose peers are Python's array libraries."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

PEER_NAMES = {"numpy": "NumPy", "dask": "Dask", "torch": "PyTorch"}

# Each row's name, its name in array_work.py, and its peers.
ROWS = [
    ("Weighted normal equations, 1,000,000 × 64", "equations", ["numpy", "dask"]),
    ("`lstsq`, 1,000,000 × 64", "lstsq", ["numpy", "dask"]),
    ("sum(sigmoid(a + b) · c), 2²⁵ f32", "chain", ["numpy", "dask"]),
    ("Attention, 4 × 8 heads × 1,024 × 64, f32", "attention", ["numpy", "torch"]),
    ("MLP with gelu, 4,096 × 512 → 2,048 → 512, f32", "mlp", ["numpy", "torch"]),
    ("Two 3 × 3 conv2d with relu, 32 × 64 × 56 × 56, f32", "convolutions", ["numpy", "torch"]),
]


@dataclass
class Pairing:
    name: str
    heddle: list[str]  # a driver's command
    peer_name: str
    peer: list[str] | None  # None where it is not installed


def pairings(build: Path, threads: int) -> Iterator[Pairing]:
    """There are none without NumPy and SciPy, which make the inputs of both sides."""
    if not (find_spec("numpy") and find_spec("scipy")):
        print("NumPy and SciPy are not installed, so their rows are left out.", file=sys.stderr)
        return
    driver = [sys.executable, "-B", str(Path(__file__).with_name("peer_arrays.py")), str(build),
              str(threads)]
    for name, work, peers in ROWS:
        for peer in peers:
            yield Pairing(name, [*driver, work, "heddle"], PEER_NAMES[peer],
                          [*driver, work, peer] if find_spec(peer) else None)
