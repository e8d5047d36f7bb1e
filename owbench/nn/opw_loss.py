"""OPW as a loss."""

from copy import copy
from dataclasses import replace
from functools import cache, partial
from typing import Self

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from owbench.distances import OPW, TransportDistance
from owbench.distances.solvers import Side
from owbench.distances.solvers.base import cost_factors
from owbench.distances.solvers.periodic import likely_shifts
from owbench.kernels.partial import frames_left_out
from owbench.nn.compiled import Pairs, transport_of_frames, transport_of_matrices
from owbench.nn.loss import (
    Lengths,
    LossBackend,
    LossCost,
    SequenceLoss,
    check_batch,
    log_of_zero,
    real_cells,
    real_frames,
    through_kernel,
    wants_gradient,
)
from owbench.sequences import check_sequences


class OPWLoss(SequenceLoss):
    """The order-preserving Wasserstein distance between batches of sequences, with exact gradients.

    The gradient also follows the plan: the sweeps are run backwards, or the fixed point is differentiated at
    the optimum. With the defaults, time and memory on the CPU are linear in the length.

    Parameters
    ----------
    lambda1, lambda2, sigma : float, default=50, 0.1 and 1
        The prior and the weight of the entropy, as in `OPW`.
    cost_scale : float or str, default=1.0
        Divides the costs in the kernel. A quarter of the mean cost between two frames suits most data.
        "auto" takes that from the sequences given to `fit`.
    n_sweeps : int or None, default=20
        The exact number of Sinkhorn sweeps. None solves to the optimum, which is always found on the CPU.
    tol : float, default=1e-6
        The L1 marginal error that is allowed at the optimum.
    backend : {"numba", "torch"}, default="numba"
        "numba" runs compiled kernels on the CPU, and PyTorch's operations on other devices. "torch" runs the
        latter everywhere, and also has second derivatives. No GPU has been tested.
    n_jobs : int or None, default=-1
        The number of threads for the kernels, up to `torch.get_num_threads()`.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"} or callable, default="sqeuclidean"
        The cost of matching two frames. A function takes both batches, and gives `(batch, n, m)` costs.
    periodic : bool, default=False
        Whether a sequence is one cycle that may start anywhere, as in `OPW`.
    mass : float, default=1.0
        The share of each sequence that is transported.

    Attributes
    ----------
    distance : TransportDistance
        The distance with the same values.

    Examples
    --------
    >>> x = torch.tensor([[[0.0], [1.0], [2.0]]], requires_grad=True)
    >>> loss = OPWLoss(cost_scale=1.0)(x, torch.tensor([[[0.0], [1.0], [5.0]]]))
    >>> loss.sum().backward()
    >>> round(loss.item(), 1), round(x.grad[0, 2, 0].item(), 1)
    (3.0, -2.0)
    """

    def __init__(
        self,
        *,
        lambda1: float = 50,
        lambda2: float = 0.1,
        sigma: float | str = 1,
        cost_scale: float | str = 1.0,
        n_sweeps: int | None = 20,
        tol: float = 1e-6,
        backend: LossBackend = "numba",
        n_jobs: int | None = -1,
        frame_cost: LossCost = "sqeuclidean",
        periodic: bool = False,
        mass: float = 1.0,
    ) -> None:
        distance = OPW(
            lambda1=lambda1,
            lambda2=lambda2,
            sigma=sigma,
            cost_scale=cost_scale,
            n_sweeps=n_sweeps,
            tol=tol,
            n_jobs=n_jobs,
            periodic=periodic,
            mass=mass,
        )
        super().__init__(distance, frame_cost, backend)

    @classmethod
    def from_distance(cls, distance: TransportDistance, *, backend: LossBackend = "numba") -> Self:
        """Make the loss of any transport distance, such as TCOT or one with a prior of your own.

        Parameters
        ----------
        distance : TransportDistance
            It is copied, with whatever `fit` has learned.
        backend : {"numba", "torch"}, default="numba"
            As in the constructor.

        Returns
        -------
        OPWLoss
            The loss with that distance's values.
        """
        if not (isinstance(distance, TransportDistance) and distance.is_compiled):
            raise ValueError(
                "A loss needs a TransportDistance that has no between, pairwise or align of its own; "
                f"got {distance!r}."
            )
        distance.check_parameters()
        loss = cls(backend=backend)
        loss.distance = copy(distance)
        return loss

    def from_costs(self, costs: Tensor, x_lengths: Lengths = None, y_lengths: Lengths = None) -> Tensor:
        """Give the loss for costs of your own.

        Parameters
        ----------
        costs : Tensor of shape (batch, n, m)
            The cost of matching each frame of a query with each of its reference. inf forbids a match.
        x_lengths, y_lengths : array-like of shape (batch,), optional
            The numbers of rows and columns that are not padding.

        Returns
        -------
        Tensor of shape (batch,)
            The value of each pair. It is inf if the costs forbid every match of a frame, or with `mass`, of
            more frames than may be left out.
        """
        check_batch("costs", costs, "(batch, n, m)")
        if self.distance.periodic:
            raise ValueError(_NO_ROTATIONS)
        return self._of_costs(costs, self._pairs(costs.shape, x_lengths, y_lengths))

    def _of_frames(self, x: Tensor, y: Tensor, pairs: Pairs) -> Tensor:
        x, y = self._comparable(x, pairs.n), self._comparable(y, pairs.m)
        if not self.distance.periodic:
            return self._of_one_rotation(x, y, pairs)
        values = [self._of_one_rotation(rotated, y, pairs) for rotated in self._rotations(x, y, pairs)]
        return torch.stack(values).min(dim=0).values

    def _of_one_rotation(self, x: Tensor, y: Tensor, pairs: Pairs) -> Tensor:
        opw = self.distance
        shape, is_plain = opw._log_kernel(), opw.mass == 1 and opw.n_sweeps is not None and opw._has_formula
        if not (is_plain and self._is_compiled(x)) or self.own_cost is not None or shape.tilt:
            return self._of_costs(self._costs(x, y, pairs), pairs)
        settings = {"shape": shape, "n_sweeps": int(opw.n_sweeps)}
        return through_kernel(
            partial(transport_of_frames, pairs=pairs, differentiate=wants_gradient(x, y), **settings), x, y
        )

    def _rotations(self, x: Tensor, y: Tensor, pairs: Pairs) -> list[Tensor]:
        if self.own_cost is not None:
            raise ValueError(_NO_ROTATIONS)
        queries, references = (
            Side(
                check_sequences(
                    [z[:length] for z, length in zip(batch.numpy(force=True), lengths, strict=True)]
                )
            )
            for batch, lengths in ((x, pairs.n), (y, pairs.m))
        )
        both, cost = np.arange(len(x)).repeat(2).reshape(-1, 2), self.distance._log_kernel().cost
        shifts = likely_shifts(cost, queries, references, both, np.zeros(1, np.uint8))
        orders = (np.arange(x.shape[1]) + shifts.T[:, :, None]) % pairs.n[:, None]
        return [x.take_along_dim(torch.as_tensor(order, device=x.device)[:, :, None], 1) for order in orders]

    def _of_costs(self, costs: Tensor, pairs: Pairs) -> Tensor:
        opw, shape, tables = self.distance, self.distance._log_kernel(), np.zeros((2, *costs.shape))
        terms = cache(lambda n, m: np.stack([opw._checked_prior(n, m), cost_factors(shape, n, m)]))
        for pair, (n, m) in enumerate(zip(pairs.n.tolist(), pairs.m.tolist(), strict=True)):
            tables[:, pair, :n, :m] = terms(n, m)
        priors, factors = torch.as_tensor(tables, dtype=costs.dtype).to(costs.device)
        real = real_cells(costs, pairs)
        allowed = real & (costs != torch.inf) & priors.isfinite()
        # A pair that cannot be transported is solved with the costs 0, so that its gradient is 0.
        is_blocked = _is_blocked(allowed, pairs, opw.mass)[:, None, None]
        costs = costs.where(allowed & ~is_blocked, 0) * factors
        allowed = allowed | (real & is_blocked)
        logs = (priors.where(~is_blocked, 0) - shape.sharpness * costs).where(allowed, -torch.inf)
        return self._of_logs(logs, costs, allowed, pairs).masked_fill(is_blocked.ravel(), torch.inf)

    def _of_logs(self, logs: Tensor, costs: Tensor, allowed: Tensor, pairs: Pairs) -> Tensor:
        opw = self.distance
        a, b = (
            (np.arange(size) < z[:, None]) / z[:, None]
            for size, z in zip(costs.shape[1:], (pairs.n, pairs.m), strict=True)
        )
        if opw.mass == 1:
            return self._transport(logs, costs, (a, b), pairs)

        # The row and the column that take the rest of the mass come first, as the padding comes last.
        peaks = logs.max(dim=2).values.where(real_frames(pairs.n, costs.shape[1], costs), torch.inf)
        ranks = torch.as_tensor(frames_left_out(pairs.n, opw.mass), device=costs.device)
        logs = pad(logs - peaks.sort().values.gather(1, ranks[:, None])[:, :, None], (1, 0, 1, 0))
        logs[:, 0, 0] = -torch.inf
        a, b = (np.insert(weights, 0, 1 - opw.mass, axis=1) / (2 - opw.mass) for weights in (a, b))
        larger = replace(pairs, n=pairs.n + 1, m=pairs.m + 1)
        paid, moved = (
            self._transport(logs, pad(z, (1, 0, 1, 0)), (a, b), larger) for z in (costs, allowed.to(costs))
        )
        return paid / moved

    def _transport(
        self, logs: Tensor, costs: Tensor, marginals: tuple[np.ndarray, np.ndarray], pairs: Pairs
    ) -> Tensor:
        """Give `<T, costs>` for the rescaling T of `exp(logs)`."""
        n_sweeps, tol = self.distance.n_sweeps, self.distance.tol
        if self._is_compiled(logs) or n_sweeps is None:
            compute = partial(
                transport_of_matrices, marginals=marginals, pairs=pairs, n_sweeps=n_sweeps, tol=tol
            )
            return through_kernel(compute, logs, costs)
        lowest = log_of_zero(logs)
        log_a, log_b = (
            torch.as_tensor(z, dtype=logs.dtype).to(logs.device).log().clamp(min=lowest) for z in marginals
        )
        logs = logs.where(real_cells(logs, pairs), lowest).clamp(min=lowest)
        for _ in range(n_sweeps):
            logs = logs.log_softmax(dim=2) + log_a[:, :, None]
            logs = (logs.log_softmax(dim=1) + log_b[:, None]).clamp(min=lowest)
        return (logs.exp() * costs).sum(dim=(1, 2))


def _is_blocked(allowed: Tensor, pairs: Pairs, mass: float) -> Tensor:
    """Mark the pairs in which more frames have no allowed match than may be left out."""
    rows, columns = (
        allowed.any(dim=axis).sum(dim=1)
        < torch.as_tensor(n - frames_left_out(n, mass), device=allowed.device)
        for axis, n in ((2, pairs.n), (1, pairs.m))
    )
    return rows | columns


_NO_ROTATIONS = (
    "periodic=True chooses rotations from the frames, so it cannot be used with costs of your own."
)
