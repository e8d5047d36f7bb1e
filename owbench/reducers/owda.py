"""Order-preserving Wasserstein discriminant analysis."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from owbench.barycenters.mean import barycenter, check_averaging
from owbench.barycenters.modes import split_into_modes
from owbench.distances import OPW, Distance
from owbench.parameters import Count, NonNegative, Number, Whole
from owbench.reducers.base import LinearReducer
from owbench.reducers.pairs import AlignedPairs, pairs_of_classes
from owbench.reducers.scatter import check_scatter_size, discriminant_directions, frame_mean, weighted_scatter
from owbench.registry import register
from owbench.sequences import Sequences, check_labels

# A floor on a pair's relative separation keeps two classes that nearly coincide from taking every direction.
MIN_SEPARATION = 0.01


@dataclass(frozen=True, eq=False)
class _Mode:
    """The sequences that share a barycenter: a class, or one way of performing it."""

    label: int
    members: np.ndarray
    share: float


@register("reducer", "owda", uses="distance")
class OWDA(LinearReducer):
    """Order-preserving Wasserstein discriminant analysis: separates the classes' barycenters, in time order.

    With `S(A, B, T) = Σ T_ij (a_i - b_j)(a_i - b_j)ᵀ`, barycenters mu and class shares p,

        within  = mean over the sequences k of S(mu of k's class, X_k, T_k)
        between = Σ_{c < c'} p_c p_c' S(mu_c, mu_c', T_cc')

    The directions solve `between w = λ (within + shrinkage · e · I) w`, where e is the mean of within's
    non-zero eigenvalues. The last four parameters are extensions; their defaults give the published method.

    T_k are the barycenter's last plans, with the sequence as the query. T_cc' is the distance's plan between
    two barycenters, with the lower class as the query. Every plan is scaled to the mass 1. The paper's
    equations 12 and 13 count class size twice; this normalisation is that of the authors' program. One cost
    scale serves every class.

    Parameters
    ----------
    n_components : int or None, default=None
        The output size: at most the rank of the frames, and one less than the number of all supports. None
        gives that many.
    n_supports : int, default=8
        The length of a barycenter.
    distance : Distance, str or None, default=None
        Aligns sequences and barycenters. Any distance with an `align` works. None is `OPW()`.
    shrinkage : float, default=0.1
        The ridge on the within-class scatter, in units of its mean eigenvalue.
    n_barycenters : int, default=1
        The number of barycenters for each class. Use more for classes that are performed in several ways.
    pair_focus : float, default=0.0
        Weights each pair of classes by its squared separation to the power of minus this. With 1, all
        pairs count equally; above that, close pairs count most.
    n_realignments : int, default=0
        How many times to align again in the learned subspace, and solve again.
    whiten : bool, default=False
        Scale each direction to a within-class variance of 1, instead of to unit length.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    barycenters_ : list of ndarray of shape (n_supports, n_features)
        The barycenters, in the input's space.
    barycenter_weights_ : ndarray of shape (n_barycenters_in_all, n_supports)
        The weights of their supports.
    barycenter_labels_ : ndarray of shape (n_barycenters_in_all,)
        The class of each barycenter.
    within_scatter_, between_scatter_ : ndarray of shape (n_features, n_features)
        The two scatter matrices.
    distance_ : Distance
        The fitted distance.
    mean_ : ndarray of shape (n_features,)
        The mean training frame.
    components_ : ndarray of shape (n_components, n_features)
        The directions, best first.
    eigenvalues_ : ndarray of shape (n_components,)
        The ratio of the two scatters along each direction.
    n_components_ : int
        The output size.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Su, Zhou and Wu, "Order-preserving Wasserstein Discriminant Analysis", ICCV 2019.

    Examples
    --------
    >>> from owbench.datasets import load
    >>> data = load("japanese_vowels")
    >>> reducer = OWDA(n_components=3).fit(data.X_train[::5], data.y_train[::5])
    >>> data.X_test[0].shape, reducer.transform(data.X_test[:1])[0].shape
    ((19, 12), (19, 3))
    """

    _default_parts: ClassVar[dict[str, Callable[[], Any]]] = {"distance": OPW}
    tuning_grid: ClassVar[dict[str, list[Any]]] = {"n_supports": [8, 4, 16], "shrinkage": [0.1, 0.01, 1.0]}

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        n_supports: Count = 8,
        distance: Distance | str | None = None,
        shrinkage: NonNegative = 0.1,
        n_barycenters: Count = 1,
        pair_focus: Annotated[float, Number(0, 10)] = 0.0,
        n_realignments: Annotated[int, Whole(0)] = 0,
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
        """Whether `truncated` works, which it does unless the sequences are aligned again in the subspace."""
        return self.n_realignments == 0

    def check_parameters(self) -> None:
        """Raise ValueError if a parameter is not valid."""
        super().check_parameters()
        check_averaging(self.distance).check_parameters()

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Find the barycenters, the two scatters and the directions. `fit` calls this.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        """
        self.classes_, codes = check_labels(y, len(X))
        check_scatter_size(X.n_features, type(self).__name__)
        self.distance_ = check_averaging(self.distance).fit(X)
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
        distance: Distance,
        subspace: np.ndarray | None,
    ) -> None:
        """Align in `subspace` (None: the input's space), and take the scatters in the input's space."""
        pairs = pairs_of_classes(np.array([mode.label for mode in modes]), self.n_supports, "n_supports")
        supports, aligned, masses, within = self._barycenters(X, mean, modes, distance, subspace)
        links = AlignedPairs(supports, pairs, _plans_between(distance, aligned, masses, pairs))
        weights = np.array([mode.share for mode in modes])[pairs].prod(axis=1)
        between = links.scatter(weights)
        limit = self.n_supports * len(modes) - 1
        directions, eigenvalues = discriminant_directions(between, within, self.shrinkage, limit)
        if self.pair_focus and len(directions):
            # Separations are measured in units of the within-class spread, as in the criterion.
            separations = links.separations(_whitened(directions, within))
            relative = np.maximum(separations / (separations.mean() or 1.0), MIN_SEPARATION)
            between = links.scatter(weights * relative**-self.pair_focus)
            directions, eigenvalues = discriminant_directions(between, within, self.shrinkage, limit)
        if self.whiten and len(directions):
            directions = _whitened(directions, within)

        reason = "one less than all the supports" if len(directions) == limit else "the rank of the frames"
        self.set_projection(mean, directions, eigenvalues, reason)
        self.barycenters_ = [points + mean for points in supports]
        self.barycenter_weights_ = masses
        self.within_scatter_, self.between_scatter_ = within, between

    def _barycenters(
        self,
        X: Sequences,
        mean: np.ndarray,
        modes: list[_Mode],
        distance: Distance,
        subspace: np.ndarray | None,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """The centred supports, the same in `subspace`, their weights, and the within-class scatter."""
        centred = X.with_frames(X.frames - mean)
        supports, aligned, masses, received = [], [], [], []
        frame_weights = X.with_frames(np.empty((len(X.frames), 1)))
        for mode in modes:
            own = centred.take(mode.members)
            seen = own if subspace is None else own.with_frames(own.frames @ subspace.T)
            centre = barycenter(seen, distance, self.n_supports)
            received.append(centre.shares @ own.frames / len(own))
            supports.append(centre.supports if subspace is None else received[-1])
            aligned.append(centre.supports)
            masses.append(centre.weights)
            column_sums = np.split(centre.weights @ centre.shares / len(X), own.offsets[1:-1])
            for member, sums in zip(mode.members, column_sums, strict=True):
                frame_weights[member][:, 0] = sums

        # This is `plan_scatter` for all classes at once, so that no class needs a matrix of its own.
        points = np.concatenate(supports)
        point_weights = np.concatenate([mode.share * mass for mode, mass in zip(modes, masses, strict=True)])
        cross = points.T @ (point_weights[:, None] * np.concatenate(received))
        within = weighted_scatter(centred.frames, frame_weights.frames[:, 0])
        within += weighted_scatter(points, point_weights) - (cross + cross.T)
        return np.array(supports), np.array(aligned), np.array(masses), within


def _plans_between(
    distance: Distance, points: np.ndarray, masses: np.ndarray, pairs: np.ndarray
) -> np.ndarray:
    """Align the pairs of barycenters. Each plan gets the mass 1, whatever the length of a warping path."""
    means = Sequences.pack(list(points))
    plans = np.array(distance.plans(means, means, pairs, (masses.ravel(), masses.ravel())))
    totals = plans.sum(axis=(1, 2), keepdims=True)
    return plans / np.where(totals > 0, totals, 1)


def _whitened(directions: np.ndarray, within: np.ndarray) -> np.ndarray:
    spreads = np.sqrt(np.maximum(np.sum(directions @ within * directions, axis=1), 0))
    return directions / np.maximum(spreads, 1e-6 * spreads.max() or 1.0)[:, None]
