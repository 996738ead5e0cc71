"""Pieces of array work, each written for heddle and in the best ways known to us for its peers."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Callable, Sequence

import numpy as np
import scipy.special

from libheddle import Graph

if TYPE_CHECKING:
    from dask.array import Array
    from torch import Tensor

RANDOM = np.random.default_rng(0)


@dataclass
class Work:
    inputs: Callable[[], Sequence[np.ndarray]]
    heddle: Callable[..., int]  # adds kernels to a Graph, and gives the last
    # The ways to write it, on each library's own arrays.
    numpy: Sequence[Callable[..., np.ndarray]]
    dask: Sequence[Callable[..., Array]] = ()
    torch: Sequence[Callable[..., Tensor]] = ()


def normal(*shape: int, scale: float = 1, dtype: type = np.float32) -> np.ndarray:
    return RANDOM.standard_normal(shape, dtype) * dtype(scale)


def regression() -> list[np.ndarray]:
    rows = 1_000_000
    return [normal(rows, 64, dtype=np.float64), normal(rows, dtype=np.float64), RANDOM.random(rows)]


def heddle_equations(graph: Graph, x: np.ndarray, y: np.ndarray, w: np.ndarray) -> int:
    right = graph("matmul", x, graph("mul", w, y), trans_a=True)
    return graph("solve", graph("xtwx", x, w), right, assume="spd")


def by_gemm(x: np.ndarray, y: np.ndarray, w: np.ndarray) -> np.ndarray:
    return np.linalg.solve(x.T @ (w[:, None] * x), x.T @ (w * y))


def by_syrk(x: np.ndarray, y: np.ndarray, w: np.ndarray) -> np.ndarray:
    scaled = np.sqrt(w)[:, None] * x
    return np.linalg.solve(scaled.T @ scaled, x.T @ (w * y))


def dask_by_gemm(x: Array, y: Array, w: Array) -> Array:
    import dask

    return dask.delayed(np.linalg.solve)(x.T.dot(w[:, None] * x), x.T.dot(w * y))


def dask_by_syrk(x: Array, y: Array, w: Array) -> Array:
    import dask

    def gram(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
        scaled = np.sqrt(weights) * rows
        return (scaled.T @ scaled)[None]

    grams = x.map_blocks(gram, w[:, None], new_axis=2, chunks=(1, x.shape[1], x.shape[1]),
                         dtype=x.dtype)
    return dask.delayed(np.linalg.solve)(grams.sum(axis=0), x.T.dot(w * y))


def numpy_lstsq(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return np.linalg.lstsq(x, y, rcond=None)[0]


def dask_lstsq(x: Array, y: Array) -> Array:
    import dask.array

    return dask.array.linalg.lstsq(x, y)[0]


def heddle_chain(graph: Graph, a: np.ndarray, b: np.ndarray, c: np.ndarray) -> int:
    return graph("sum", graph("mul", graph("sigmoid", graph("add", a, b)), c))


def as_written(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    return (c / (1 + np.exp(-(a + b)))).sum()


def in_place(a: np.ndarray, b: np.ndarray, c: np.ndarray) -> np.ndarray:
    t = a + b
    np.exp(np.negative(t, out=t), out=t)
    t += 1
    return np.divide(c, t, out=t).sum()


def whole_batch(q: np.ndarray, k: np.ndarray, v: np.ndarray, causal: bool = False) -> np.ndarray:
    scores = (q * q.dtype.type(q.shape[-1] ** -0.5)) @ k.swapaxes(-1, -2)
    if causal:
        np.copyto(scores, -np.inf, where=~np.tri(*scores.shape[-2:], dtype=bool))
    scores -= scores.max(axis=-1, keepdims=True)
    np.exp(scores, out=scores)
    return scores @ v / scores.sum(axis=-1, keepdims=True)


def head_by_head(q: np.ndarray, k: np.ndarray, v: np.ndarray, causal: bool = False) -> np.ndarray:
    out = np.empty_like(q)
    for head in np.ndindex(q.shape[:2]):
        out[head] = whole_batch(q[head], k[head], v[head], causal)
    return out


def torch_batch(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    return (q * q.shape[-1] ** -0.5 @ k.transpose(-1, -2)).softmax(-1) @ v


def torch_heads(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    out = q.new_empty(q.shape)
    for head in np.ndindex(*q.shape[:2]):
        out[head] = torch_batch(q[head], k[head], v[head])
    return out


def heddle_mlp(graph: Graph, x: np.ndarray, up: np.ndarray, up_bias: np.ndarray, down: np.ndarray,
               down_bias: np.ndarray) -> int:
    hidden = graph("gelu", graph("add", graph("matmul", x, up), up_bias))
    return graph("add", graph("matmul", hidden, down), down_bias)


def numpy_mlp(x: np.ndarray, up: np.ndarray, up_bias: np.ndarray, down: np.ndarray,
              down_bias: np.ndarray) -> np.ndarray:
    hidden = x @ up
    hidden += up_bias
    hidden *= scipy.special.ndtr(hidden)
    return hidden @ down + down_bias


def torch_mlp(x: Tensor, up: Tensor, up_bias: Tensor, down: Tensor, down_bias: Tensor) -> Tensor:
    from torch.nn.functional import gelu

    return down_bias.addmm(gelu(up_bias.addmm(x, up)), down)


def convolve(x: np.ndarray, w: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """With a padding of 1, an image at a time, so that its patches stay in the cache."""
    out = np.empty((len(x), len(w), *x.shape[2:]), x.dtype)
    padded = np.pad(x[0], ((0, 0), (1, 1), (1, 1)))
    windows = np.lib.stride_tricks.sliding_window_view(padded, x.shape[2:], axis=(1, 2))
    for image, result in zip(x, out):
        padded[:, 1:-1, 1:-1] = image
        np.matmul(w.reshape(len(w), -1), windows.reshape(w[0].size, -1),
                  out=result.reshape(len(w), -1))
        result += bias[:, None, None]
    return out


def heddle_convolutions(graph: Graph, x: np.ndarray | int, *layers: np.ndarray) -> int:
    for w, bias in zip(layers[::2], layers[1::2]):
        x = graph("relu", graph("conv2d", x, w, bias, pad=1))
    return int(x)


def numpy_convolutions(x: np.ndarray, *layers: np.ndarray) -> np.ndarray:
    for w, bias in zip(layers[::2], layers[1::2]):
        x = convolve(x, w, bias)
        np.maximum(x, 0, out=x)
    return x


def torch_convolutions(x: Tensor, *layers: Tensor) -> Tensor:
    from torch.nn.functional import conv2d

    for w, bias in zip(layers[::2], layers[1::2]):
        x = conv2d(x, w, bias, padding=1).relu_()
    return x


WORK = {
    "equations": Work(regression, heddle_equations, [by_gemm, by_syrk],
                      dask=[dask_by_gemm, dask_by_syrk]),
    "lstsq": Work(lambda: regression()[:2], lambda graph, x, y: graph("lstsq", x, y),
                  [numpy_lstsq], dask=[dask_lstsq]),
    "chain": Work(lambda: [RANDOM.random(1 << 25, np.float32) for _ in range(3)], heddle_chain,
                  [as_written, in_place], dask=[as_written]),
    "attention": Work(lambda: [normal(4, 8, 1024, 64) for _ in range(3)],
                      lambda graph, q, k, v: graph("attention", q, k, v),
                      [whole_batch, head_by_head], torch=[torch_batch, torch_heads]),
    "mlp": Work(lambda: [normal(4096, 512), normal(512, 2048, scale=0.04), normal(2048),
                         normal(2048, 512, scale=0.02), normal(512)],
                heddle_mlp, [numpy_mlp], torch=[torch_mlp]),
    "convolutions": Work(lambda: [normal(32, 64, 56, 56),
                                  normal(64, 64, 3, 3, scale=0.04), normal(64),
                                  normal(64, 64, 3, 3, scale=0.04), normal(64)],
                         heddle_convolutions, [numpy_convolutions], torch=[torch_convolutions]),
}
