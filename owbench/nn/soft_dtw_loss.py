"""The soft-DTW divergence as a loss."""

from dataclasses import replace
from functools import partial

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from owbench.distances import SoftDTW
from owbench.distances.frame_costs import FRAME_COSTS
from owbench.nn.compiled import Pairs, soft_dtw_of_frames, soft_dtw_of_matrices
from owbench.nn.loss import (
    Lengths,
    LossBackend,
    LossCost,
    SequenceLoss,
    check_batch,
    log_of_zero,
    real_cells,
    through_kernel,
    wants_gradient,
)


class SoftDTWLoss(SequenceLoss):
    """The soft-DTW divergence between batches of sequences, with exact gradients.

    The value is `s(x, y) - (s(x, x) + s(y, y)) / 2`, which is 0 for equal sequences, while soft-DTW s itself
    can be negative. On the CPU, only one pair's matrices are in memory on each thread.

    Parameters
    ----------
    gamma : float, default=1.0
        The softness of the minimum. Towards 0, the divergence becomes DTW.
    cost_scale : float or str, default=1.0
        The unit of gamma. "auto" takes it from the sequences given to `fit`, as in `SoftDTW`.
    n_jobs : int or None, default=-1
        The number of threads for the kernels, up to `torch.get_num_threads()`.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"} or callable, default="sqeuclidean"
        The cost of matching two frames. A function takes two batches, and gives `(batch, n, m)` costs.
    independent : bool, default=False
        Whether to align each feature alone, and add up the values.
    backend : {"numba", "torch"}, default="numba"
        "numba" runs compiled kernels on the CPU, and PyTorch's operations on other devices. "torch" runs the
        latter everywhere, and also has second derivatives. No GPU has been tested.

    Attributes
    ----------
    distance : SoftDTW
        The distance with the same values.

    References
    ----------
    Blondel, Mensch and Vert, "Differentiable divergences between time series", AISTATS, 2021.

    Examples
    --------
    >>> x, y = torch.tensor([[[0.0], [1.0], [2.0]]]), torch.tensor([[[0.0], [1.0], [4.0], [99.0]]])
    >>> round(SoftDTWLoss(gamma=0.01)(x, y, y_lengths=[3]).item(), 3)
    4.0
    """

    def __init__(
        self,
        *,
        gamma: float = 1.0,
        cost_scale: float | str = 1.0,
        n_jobs: int | None = -1,
        frame_cost: LossCost = "sqeuclidean",
        independent: bool = False,
        backend: LossBackend = "numba",
    ) -> None:
        distance = SoftDTW(gamma=gamma, cost_scale=cost_scale, n_jobs=n_jobs, independent=independent)
        super().__init__(distance, frame_cost, backend)

    def from_costs(
        self,
        costs: Tensor,
        x_lengths: Lengths = None,
        y_lengths: Lengths = None,
        *,
        own_costs: tuple[Tensor, Tensor] | None = None,
    ) -> Tensor:
        """Give the loss for costs of your own.

        Parameters
        ----------
        costs : Tensor of shape (batch, n, m)
            The cost of matching each frame of a query with each of its reference. inf forbids a match.
        x_lengths, y_lengths : array-like of shape (batch,), optional
            The numbers of rows and columns that are not padding.
        own_costs : tuple of Tensors of shapes (batch, n, n) and (batch, m, m), optional
            The costs of the queries against themselves, and of the references. The divergence needs them.
            Without them, the result is soft-DTW itself.

        Returns
        -------
        Tensor of shape (batch,)
            The value of each pair. It is inf if the costs forbid every path.
        """
        check_batch("costs", costs, "(batch, n, m)")
        if self.distance.independent:
            raise ValueError("independent=True needs the frames, as one cost matrix has no features.")
        pairs = self._pairs(costs.shape, x_lengths, y_lengths)
        if own_costs is None:
            return self._soft_dtw(costs, pairs)
        expected = [(len(costs), size, size) for size in costs.shape[1:]]
        if (shapes := [tuple(own.shape) for own in own_costs]) != expected:
            raise ValueError(f"own_costs must have the shapes {expected}; got {shapes}.")
        terms = [self._soft_dtw(*term) for term in zip((costs, *own_costs), _three_terms(pairs), strict=True)]
        return terms[0] - (terms[1] + terms[2]) / 2

    @property
    def _softness(self) -> float:
        return self.distance._width()

    def _of_frames(self, x: Tensor, y: Tensor, pairs: Pairs) -> Tensor:
        if not self.distance.independent:
            return self._divergence(x, y, pairs)
        each = replace(pairs, n=pairs.n.repeat(x.shape[2]), m=pairs.m.repeat(x.shape[2]))
        channels = (z.mT.reshape(-1, z.shape[1], 1) for z in (x, y))
        return self._divergence(next(channels), next(channels), each).reshape(len(x), -1).sum(dim=1)

    def _divergence(self, x: Tensor, y: Tensor, pairs: Pairs) -> Tensor:
        x, y = self._comparable(x, pairs.n), self._comparable(y, pairs.m)
        if self._is_compiled(x) and self.own_cost is None:
            cost, differentiate = FRAME_COSTS[self.distance.frame_cost], wants_gradient(x, y)
            compute = partial(
                soft_dtw_of_frames, pairs=pairs, cost=cost, gamma=self._softness, differentiate=differentiate
            )
            return through_kernel(compute, x, y)
        sides = zip((x, x, y), (y, x, y), _three_terms(pairs), strict=True)
        terms = [self._soft_dtw(self._costs(one, other, lengths), lengths) for one, other, lengths in sides]
        return terms[0] - (terms[1] + terms[2]) / 2

    def _soft_dtw(self, costs: Tensor, pairs: Pairs) -> Tensor:
        costs = costs.where(real_cells(costs, pairs), torch.inf)
        if self._is_compiled(costs):
            if not (costs > -torch.inf).all():
                raise ValueError("The costs hold NaN or -inf.")
            return through_kernel(partial(soft_dtw_of_matrices, pairs=pairs, gamma=self._softness), costs)

        # The logs of exp(-s / gamma), an anti-diagonal at a time. Row i is at i + 1.
        (count, n, m), lowest, device = costs.shape, log_of_zero(costs), costs.device
        logs = pad((-costs / self._softness).clamp(min=lowest), (0, n), value=lowest)
        skewed = logs.flatten(1)[:, :-n].reshape(count, n, n + m - 1)
        nothing = costs.new_full((count, n + 1), lowest)
        diagonals = [pad(nothing[:, 1:], (1, 0)), nothing]
        for log in skewed.unbind(dim=2):
            older, old = diagonals[-2:]
            total = log + torch.stack([older[:, :-1], old[:, :-1], old[:, 1:]]).logsumexp(dim=0)
            diagonals.append(pad(total.clamp(min=lowest), (1, 0), value=lowest))
        ends = (torch.as_tensor(z, device=device) for z in (pairs.n + pairs.m, np.arange(count), pairs.n))
        last = torch.stack(diagonals)[tuple(ends)]
        return (-self._softness * last).masked_fill(last <= lowest, torch.inf)


def _three_terms(pairs: Pairs) -> tuple[Pairs, Pairs, Pairs]:
    """The lengths in s(x, y), s(x, x) and s(y, y)."""
    return pairs, replace(pairs, m=pairs.n), replace(pairs, n=pairs.m)
