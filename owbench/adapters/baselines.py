"""Short names for aeon's standard classifiers, with aeon's defaults.

The parameters are spelled out here so that `owbench list` can show them without importing aeon.
"""

import pkgutil
from typing import Any

from owbench.adapters.estimators import AdaptedClassifier
from owbench.classifiers.base import ClassWeight
from owbench.registry import register


@register("classifier", "minirocket", takes="sequences", extra="aeon")
def minirocket(
    *,
    n_kernels: int = 10_000,
    max_dilations_per_kernel: int = 32,
    class_weight: ClassWeight = None,
    n_frames: int | None = None,
    n_jobs: int = 1,
    random_state: int = 0,
) -> AdaptedClassifier:
    """MiniRocket from aeon: a ridge classifier on fixed dilated convolutions.

    Parameters
    ----------
    n_kernels : int, default=10000
        The number of features.
    max_dilations_per_kernel : int, default=32
        The largest number of dilations of one kernel.
    class_weight : "balanced", dict or None, default=None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.
    n_frames : int or None, default=None
        Resample every sequence to this length. None resamples only where the classifier needs it.
    n_jobs : int, default=1
        The number of threads; -1 uses every core.
    random_state : int, default=0
        The seed.

    Returns
    -------
    AdaptedClassifier
        The unfitted classifier.
    """
    return _adapted("convolution_based.MiniRocketClassifier", **locals())


@register("classifier", "multirocket", takes="sequences", extra="aeon")
def multirocket(
    *,
    n_kernels: int = 10_000,
    max_dilations_per_kernel: int = 32,
    class_weight: ClassWeight = None,
    n_frames: int | None = None,
    n_jobs: int = 1,
    random_state: int = 0,
) -> AdaptedClassifier:
    """MultiRocket from aeon: MiniRocket with four pooling operators, also on first differences.

    Parameters
    ----------
    n_kernels : int, default=10000
        The number of kernels; each gives eight features.
    max_dilations_per_kernel : int, default=32
        The largest number of dilations of one kernel.
    class_weight : "balanced", dict or None, default=None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.
    n_frames : int or None, default=None
        Resample every sequence to this length. None resamples only where the classifier needs it.
    n_jobs : int, default=1
        The number of threads; -1 uses every core.
    random_state : int, default=0
        The seed.

    Returns
    -------
    AdaptedClassifier
        The unfitted classifier.
    """
    return _adapted("convolution_based.MultiRocketClassifier", **locals())


@register("classifier", "multirocket_hydra", takes="sequences", extra="aeon,torch")
def multirocket_hydra(
    *,
    n_kernels: int = 8,
    n_groups: int = 64,
    class_weight: ClassWeight = None,
    n_frames: int | None = None,
    n_jobs: int = 1,
    random_state: int = 0,
) -> AdaptedClassifier:
    """MultiRocket-Hydra from aeon: MultiRocket's features, with counts of competing random kernels.

    Parameters
    ----------
    n_kernels : int, default=8
        The number of kernels in each of Hydra's groups.
    n_groups : int, default=64
        The number of groups for each dilation.
    class_weight : "balanced", dict or None, default=None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.
    n_frames : int or None, default=None
        Resample every sequence to this length. None resamples only where the classifier needs it.
    n_jobs : int, default=1
        The number of threads; -1 uses every core.
    random_state : int, default=0
        The seed.

    Returns
    -------
    AdaptedClassifier
        The unfitted classifier.
    """
    return _adapted("convolution_based.MultiRocketHydraClassifier", **locals())


@register("classifier", "quant", takes="sequences", extra="aeon,torch")
def quant(
    *,
    interval_depth: int = 6,
    quantile_divisor: int = 4,
    class_weight: ClassWeight = None,
    n_frames: int | None = None,
    random_state: int = 0,
) -> AdaptedClassifier:
    """QUANT from aeon: extra trees on the quantiles of fixed intervals.

    Parameters
    ----------
    interval_depth : int, default=6
        The number of interval lengths; each is half the one before.
    quantile_divisor : int, default=4
        An interval gives one quantile for this many frames.
    class_weight : "balanced", dict or None, default=None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.
    n_frames : int or None, default=None
        Resample every sequence to this length. None resamples only where the classifier needs it.
    random_state : int, default=0
        The seed.

    Returns
    -------
    AdaptedClassifier
        The unfitted classifier.
    """
    return _adapted("interval_based.QUANTClassifier", **locals())


@register("classifier", "rdst", takes="sequences", extra="aeon")
def rdst(
    *,
    max_shapelets: int = 10_000,
    shapelet_lengths: list[int] | None = None,
    proba_normalization: float = 0.8,
    alpha_similarity: float = 0.5,
    class_weight: ClassWeight = None,
    n_frames: int | None = None,
    n_jobs: int = 1,
    random_state: int = 0,
) -> AdaptedClassifier:
    """RDST from aeon: a ridge classifier on the distances to random dilated shapelets.

    Parameters
    ----------
    max_shapelets : int, default=10000
        The largest number of shapelets.
    shapelet_lengths : list of int or None, default=None
        The lengths to draw from. None is 11, or half the shortest sequence if that is less.
    proba_normalization : float, default=0.8
        The probability that a shapelet is compared after z-normalisation.
    alpha_similarity : float, default=0.5
        From 0 to 1. Higher values keep shapelets from overlapping those already drawn.
    class_weight : "balanced", dict or None, default=None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.
    n_frames : int or None, default=None
        Resample every sequence to this length. None resamples only where the classifier needs it.
    n_jobs : int, default=1
        The number of threads; -1 uses every core.
    random_state : int, default=0
        The seed.

    Returns
    -------
    AdaptedClassifier
        The unfitted classifier.
    """
    return _adapted("shapelet_based.RDSTClassifier", **locals())


@register("classifier", "drcif", takes="sequences", extra="aeon")
def drcif(
    *,
    n_estimators: int = 200,
    att_subsample_size: int = 10,
    time_limit_in_minutes: float | None = None,
    class_weight: ClassWeight = None,
    n_frames: int | None = None,
    n_jobs: int = 1,
    random_state: int = 0,
) -> AdaptedClassifier:
    """DrCIF from aeon: a forest on catch22 features of random intervals; slow.

    Parameters
    ----------
    n_estimators : int, default=200
        The number of trees.
    att_subsample_size : int, default=10
        The number of catch22 and summary features that each tree draws.
    time_limit_in_minutes : float or None, default=None
        Add trees for this long, in place of `n_estimators`. The result then depends on the machine.
    class_weight : "balanced", dict or None, default=None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.
    n_frames : int or None, default=None
        Resample every sequence to this length. None resamples only where the classifier needs it.
    n_jobs : int, default=1
        The number of threads; -1 uses every core.
    random_state : int, default=0
        The seed.

    Returns
    -------
    AdaptedClassifier
        The unfitted classifier.
    """
    return _adapted("interval_based.DrCIFClassifier", **locals())


def _adapted(
    path: str, n_frames: int | None, class_weight: ClassWeight, **parameters: Any
) -> AdaptedClassifier:
    estimator = pkgutil.resolve_name(f"aeon.classification.{path}")(**parameters)
    return AdaptedClassifier(estimator, n_frames=n_frames, class_weight=class_weight)
