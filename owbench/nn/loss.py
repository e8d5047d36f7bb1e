"""What the losses share: checked batches, costs between frames, and the bridge to the compiled kernels."""

from collections.abc import Callable
from typing import Any, Literal, Self, TypeAlias

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from owbench.distances.frame_costs import FrameCost
from owbench.distances.scale import ScaledDistance
from owbench.nn.compiled import Outcome, Pairs
from owbench.parameters import check_choice
from owbench.sequences import SequencesLike
from owbench.threads import thread_count

Lengths: TypeAlias = Tensor | ArrayLike | None
LossBackend = Literal["numba", "torch"]
LossCost = FrameCost | Callable[[Tensor, Tensor], Tensor]


class SequenceLoss(torch.nn.Module):
    """A differentiable form of a distance, which holds and checks the parameters."""

    def __init__(self, distance: ScaledDistance, frame_cost: LossCost, backend: LossBackend) -> None:
        super().__init__()
        check_choice("backend", backend, ("numba", "torch"))
        # A cost that is a module is registered, so that its parameters are trained and moved with the loss.
        self.own_cost = frame_cost if callable(frame_cost) else None
        self.distance: Any = distance if callable(frame_cost) else distance.set_params(frame_cost=frame_cost)
        self.backend = backend
        distance.check_parameters()

    def fit(self, X: SequencesLike) -> Self:
        """Fix the parameters that are "auto". Numbers need no fit.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            Sequences like those that will be compared, without padding.

        Returns
        -------
        self
        """
        if self.own_cost is not None and isinstance(self.distance.cost_scale, str):
            raise ValueError("With a function as frame_cost, cost_scale must be a number.")
        self.distance.fit([x.detach().cpu().numpy() if isinstance(x, Tensor) else x for x in X])
        return self

    def forward(self, x: Tensor, y: Tensor, x_lengths: Lengths = None, y_lengths: Lengths = None) -> Tensor:
        """Compare each sequence of `x` with the one at the same place in `y`.

        Parameters
        ----------
        x, y : Tensor of shape (batch, frames, features)
            The queries and the references, both in float32 or both in float64.
        x_lengths, y_lengths : array-like of shape (batch,), optional
            The number of frames in each sequence. Later frames are padding, which may hold anything and
            gets the gradient 0.

        Returns
        -------
        Tensor of shape (batch,)
            The value of each pair.
        """
        for name, side in ("x", x), ("y", y):
            check_batch(name, side, "(batch, frames, features)")
        if len(x) != len(y) or (x.shape[2] != y.shape[2] and self.own_cost is None):
            raise ValueError(
                f"x and y must have the same numbers of sequences and of features; got the shapes "
                f"{tuple(x.shape)} and {tuple(y.shape)}."
            )
        if (x.dtype, x.device) != (y.dtype, y.device):
            raise ValueError(f"x is {x.dtype} on {x.device}, but y is {y.dtype} on {y.device}.")
        return self._of_frames(x, y, self._pairs((len(x), x.shape[1], y.shape[1]), x_lengths, y_lengths))

    def extra_repr(self) -> str:
        """Describe the loss when a network is printed.

        Returns
        -------
        str
            The distance with its parameters.
        """
        return repr(self.distance)

    def _of_frames(self, x: Tensor, y: Tensor, pairs: Pairs) -> Tensor:
        raise NotImplementedError

    def _is_compiled(self, like: Tensor) -> bool:
        return self.backend == "numba" and like.device.type == "cpu"

    def _pairs(self, shape: tuple[int, ...], x_lengths: Lengths, y_lengths: Lengths) -> Pairs:
        n, m = (
            _lengths("x_lengths", x_lengths, shape[0], shape[1]),
            _lengths("y_lengths", y_lengths, shape[0], shape[2]),
        )
        return Pairs(n, m, min(thread_count(self.distance.n_jobs), torch.get_num_threads()))

    def _comparable(self, x: Tensor, lengths: np.ndarray) -> Tensor:
        """Give the frames that the costs are taken of, as `frame_costs.comparable` does."""
        if self.distance.frame_cost != "cosine":
            return x
        x = _without_padding(x, lengths)
        frames = torch.cat([x, (x == 0).all(dim=2, keepdim=True).to(x)], dim=2)
        return frames / (2**0.5 * frames.norm(dim=2, keepdim=True))

    def _costs(self, x: Tensor, y: Tensor, pairs: Pairs) -> Tensor:
        """Give the `(batch, n, m)` costs between comparable frames."""
        x, y, kind = _without_padding(x, pairs.n), _without_padding(y, pairs.m), self.distance.frame_cost
        if self.own_cost is not None:
            costs, expected = self.own_cost(x, y), (len(x), x.shape[1], y.shape[1])
            if costs.shape != expected:
                raise ValueError(f"frame_cost must give the shape {expected}; got {tuple(costs.shape)}.")
            return costs
        if kind in ("euclidean", "cityblock"):
            return torch.cdist(x, y, 2 if kind == "euclidean" else 1, "donot_use_mm_for_euclid_dist")
        # Centred, the expansion loses nothing to a common offset.
        x, y = x - x[:, :1].detach(), y - x[:, :1].detach()
        return (x.square().sum(dim=2)[:, :, None] + y.square().sum(dim=2)[:, None] - 2 * x @ y.mT).clamp(
            min=0
        )


def check_batch(name: str, tensor: Any, axes: str) -> None:
    """Raise ValueError unless this is a non-empty 3-D tensor of float32 or float64."""
    if not isinstance(tensor, Tensor) or tensor.ndim != 3 or not tensor.numel():
        got = f"the shape {tuple(tensor.shape)}" if isinstance(tensor, Tensor) else type(tensor).__name__
        raise ValueError(f"{name} must be a tensor of shape {axes}, with no empty axis; got {got}.")
    if tensor.dtype not in (torch.float32, torch.float64):
        raise ValueError(f"{name} must be float32 or float64; got {tensor.dtype}.")


def real_cells(costs: Tensor, pairs: Pairs) -> Tensor:
    """Mark the cells of `(batch, n, m)` costs that are not padding."""
    rows, columns = real_frames(pairs.n, costs.shape[1], costs), real_frames(pairs.m, costs.shape[2], costs)
    return rows[:, :, None] & columns[:, None]


def real_frames(lengths: np.ndarray, longest: int, like: Tensor) -> Tensor:
    """Mark the frames that are not padding."""
    return torch.as_tensor(np.arange(longest) < lengths[:, None], device=like.device)


def log_of_zero(like: Tensor) -> float:
    """Stand in for -inf, whose gradients would be NaN. A few of these can be added without overflow."""
    return torch.finfo(like.dtype).min / 8


def through_kernel(compute: Callable[..., Outcome], *inputs: Tensor) -> Tensor:
    """Call `compute` with the tensors as arrays, and give its gradients to autograd."""
    return _Precomputed.apply(compute, *inputs)


def wants_gradient(*inputs: Tensor) -> bool:
    """Tell whether a backward pass could reach any of these."""
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs)


class _Precomputed(torch.autograd.Function):
    """A pair's value is one number, so its gradient is found at once, and only scaled on the way back."""

    @staticmethod
    def forward(context: Any, compute: Callable[..., Outcome], *inputs: Tensor) -> Tensor:
        values, gradients = compute(*(tensor.detach().cpu().double().numpy() for tensor in inputs))
        if np.isnan(values).any():
            raise ValueError(
                f"Pair {np.isnan(values).argmax()} has no value. Its costs hold NaN, forbid too many "
                "matches, or are too large for cost_scale."
            )
        context.save_for_backward(*(torch.from_numpy(gradient).to(inputs[0]) for gradient in gradients))
        return torch.from_numpy(values).to(inputs[0])

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, weights: Tensor) -> tuple[Tensor | None, ...]:
        return None, *(weights[:, None, None] * gradient for gradient in context.saved_tensors)


def _without_padding(x: Tensor, lengths: np.ndarray) -> Tensor:
    """Repeat the first frame in place of the padding, so that any cost is defined there."""
    return torch.where(real_frames(lengths, x.shape[1], x)[:, :, None], x, x[:, :1].detach())


def _lengths(name: str, given: Lengths, count: int, longest: int) -> np.ndarray:
    if given is None:
        return np.full(count, longest, np.int64)
    lengths = np.asarray(given.cpu() if isinstance(given, Tensor) else given)
    if (
        lengths.shape != (count,)
        or lengths.dtype.kind not in "iu"
        or not 1 <= lengths.min() <= lengths.max() <= longest
    ):
        raise ValueError(f"{name} must hold {count} whole numbers from 1 to {longest}; got {lengths}.")
    return lengths.astype(np.int64)
