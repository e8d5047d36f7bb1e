"""Order-preserving Wasserstein discriminant analysis."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from owbench.barycenters.modes import split_into_modes
from owbench.barycenters.order_preserving import barycenter, check_transport
from owbench.distances import TransportDistance
from owbench.parameters import check_count, check_flag, check_number
from owbench.reducers.base import LinearReducer
from owbench.reducers.scatter import discriminant_directions, frame_mean, plan_scatter
from owbench.registry import register
from owbench.sequences import Sequences, check_labels

# The plan between two barycenters, by their numbers.
Links = dict[tuple[int, int], np.ndarray]


@dataclass(frozen=True, eq=False)
class _Mode:
    """The sequences that share a barycenter: a class, or one way of performing it."""

    label: int
    members: np.ndarray
    share: float


@register("reducer", "owda", uses="distance")
class OWDA(LinearReducer):
    """Order-preserving Wasserstein discriminant analysis: parts the classes' barycenters, in time order.

    With `S(A, B, T) = Σ T_ij (a_i - b_j)(a_i - b_j)ᵀ`, barycenters mu and class shares p,

        within  = mean over the sequences k of S(mu of k's class, X_k, T_k)
        between = Σ_{c < c'} p_c p_c' S(mu_c, mu_c', T_cc')

    and the directions solve `between w = λ (within + shrinkage · e · I) w`, e being the mean of within's
    non-zero eigenvalues. Su, Zhou and Wu, "Order-preserving Wasserstein Discriminant Analysis", ICCV 2019.
    The last four parameters are ours; their defaults leave the method as published.

    Parameters
    ----------
    n_components : int or None
        At most the rank of the frames, and one less than all the supports. None gives that many.
    n_supports : int
        The length of a barycenter.
    distance : transport distance or None
        Aligns sequences and barycenters. None is `OPW()`.
    shrinkage : float
        Added to the within-class scatter, in units of its mean eigenvalue.
    n_barycenters : int
        Barycenters for each class, for classes that are performed in more than one way.
    pair_focus : float
        Weights each pair of classes by its squared separation to the power of minus this. With 1, all
        pairs count alike; above that, close ones count most.
    n_realignments : int
        Times to align again in the learned subspace, and solve again.
    whiten : bool
        Scale each direction to a within-class variance of 1, instead of to unit length.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"n_supports": [8, 4, 16], "shrinkage": [0.1, 0.01, 1.0]}

    def __init__(
        self,
        n_components: int | None = None,
        n_supports: int = 8,
        distance: TransportDistance | None = None,
        shrinkage: float = 0.1,
        n_barycenters: int = 1,
        pair_focus: float = 0.0,
        n_realignments: int = 0,
        whiten: bool = False,
    ) -> None:
        self.n_components = n_components
        self.n_supports = n_supports
        self.distance = distance
        self.shrinkage = shrinkage
        self.n_barycenters = n_barycenters
        self.pair_focus = pair_focus
        self.n_realignments = n_realignments
        self.whiten = whiten

    @property
    def is_nested(self) -> bool:
        return self.n_realignments == 0

    def check_parameters(self) -> None:
        super().check_parameters()
        check_count("n_supports", self.n_supports)
        check_transport(self.distance).check_parameters()
        check_number("shrinkage", self.shrinkage)
        check_count("n_barycenters", self.n_barycenters)
        check_number("pair_focus", self.pair_focus, high=10)
        check_count("n_realignments", self.n_realignments, low=0)
        check_flag("whiten", self.whiten)

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        self.classes_, codes = check_labels(y, len(X))
        self.distance_ = clone(check_transport(self.distance)).fit(X)
        modes = [
            _Mode(code, members, len(members) / len(X))
            for code in range(len(self.classes_))
            for members in split_into_modes(
                X, np.flatnonzero(codes == code), self.n_barycenters, self.n_supports
            )
        ]
        self.barycenter_labels_ = self.classes_[[mode.label for mode in modes]]
        mean = frame_mean(X.frames)
        self._align_and_solve(X, mean, modes, self.distance_, subspace=None)
        for _ in range(self.n_realignments):
            distance = clone(self.distance_).fit(X.with_frames((X.frames - mean) @ self.components_.T))
            self._align_and_solve(X, mean, modes, distance, self.components_)

    def _align_and_solve(
        self,
        X: Sequences,
        mean: np.ndarray,
        modes: list[_Mode],
        distance: TransportDistance,
        subspace: np.ndarray | None,
    ) -> None:
        """Align in `subspace` (None: the input's space), and take the scatters in the input's space."""
        within = np.zeros((X.n_features, X.n_features))
        supports, aligned = [], []
        for mode in modes:
            own = X.take(mode.members)
            frames = np.subtract(own.frames, mean, out=own.frames)
            seen = own if subspace is None else own.with_frames(frames @ subspace.T)
            centre = barycenter(seen, distance, self.n_supports)
            aligned.append((centre.supports, centre.weights))
            supports.append(centre.supports if subspace is None else centre.shares @ frames / len(own))
            within += plan_scatter(supports[-1], frames, centre.weights[:, None] * centre.shares / len(X))

        links: Links = {}
        for a, b in combinations(range(len(modes)), 2):
            if modes[a].label != modes[b].label:
                links[a, b] = distance.align(aligned[a][0], aligned[b][0], aligned[a][1], aligned[b][1]).plan
        weights = np.array([modes[a].share * modes[b].share for a, b in links])
        between = _between_scatter(supports, links, weights)
        limit = self.n_supports * len(modes) - 1
        directions, eigenvalues = discriminant_directions(between, within, self.shrinkage, limit)
        if self.pair_focus and len(directions):
            # Separations count in units of the within-class spread, as the criterion's do.
            whitener = _whitened(directions, within).T
            weights *= _focus([points @ whitener for points in supports], links, self.pair_focus)
            between = _between_scatter(supports, links, weights)
            directions, eigenvalues = discriminant_directions(between, within, self.shrinkage, limit)
        if self.whiten and len(directions):
            directions = _whitened(directions, within)

        reason = "one less than all the supports" if len(directions) == limit else "the rank of the frames"
        self.set_projection(mean, directions, eigenvalues, reason)
        self.barycenters_ = [points + mean for points in supports]
        self.barycenter_weights_ = np.array([shares for _, shares in aligned])
        self.within_scatter_, self.between_scatter_ = within, between


def _between_scatter(supports: list[np.ndarray], links: Links, weights: np.ndarray) -> np.ndarray:
    """All pairs at once, as one plan among all the supports."""
    count, length = len(supports), len(supports[0])
    plan = np.zeros((count, length, count, length))
    for (a, b), weight in zip(links, weights, strict=True):
        plan[a, :, b] = weight * links[a, b]
    points = np.vstack(supports)
    return plan_scatter(points, points, plan.reshape(len(points), len(points)))


def _whitened(directions: np.ndarray, within: np.ndarray) -> np.ndarray:
    spreads = np.sqrt(np.maximum(np.sum(directions @ within * directions, axis=1), 0))
    return directions / np.maximum(spreads, 1e-6 * spreads.max() or 1.0)[:, None]


def _focus(supports: list[np.ndarray], links: Links, power: float) -> np.ndarray:
    separations = np.array(
        [
            np.sum(plan * np.sum((supports[a][:, None] - supports[b]) ** 2, axis=2))
            for (a, b), plan in links.items()
        ]
    )
    # The floor keeps two classes that all but coincide from taking every direction.
    return np.maximum(separations / (separations.mean() or 1.0), 0.01) ** -power
