"""Number the windows of recordings for `Dataset.bundles`, so that no frame is in two bundles."""

from dataclasses import dataclass

import numpy as np

from owbench.model_selection.grouping import is_testable, joined, numbered, overlapping
from owbench.words import count, listed

# A lone recording is cut into this many stretches, so that it can be tested in each of five folds.
N_STRETCHES = 5
# A pause that is shorter than this share of a class's longest is a drop-out within one take.
LONG_PAUSE = 0.1


@dataclass(frozen=True)
class Bundling:
    """The indices of the sequences that are kept, each one's bundle, and what the user should know."""

    kept: np.ndarray
    bundles: np.ndarray
    notes: list[str]
    warnings: list[str]


def bundle(
    sources: np.ndarray,
    spans: np.ndarray,
    labels: np.ndarray | None,
    *,
    must_split: bool,
    pauses: np.ndarray | None = None,
) -> Bundling:
    """Give the sequences of each source recording one number.

    Parameters
    ----------
    sources : ndarray of shape (n_sequences,)
        What was recorded in one go, whatever its gaps: a file, a sequence key, or a run of one label.
    spans : ndarray of shape (n_sequences, 3)
        As in `Dataset.spans`, in the order of time within each recording.
    labels : ndarray of shape (n_sequences,) or None
        The labels.
    must_split : bool
        Whether the data has neither groups nor a given split, so that it will be split by bundle. Sources
        are then divided if no split is possible otherwise, and windows that overlap another source's are
        dropped. If not, nothing is dropped, and sources that share frames are merged.
    pauses : ndarray of shape (n_sequences,), optional
        The duration of the gap in time just before each sequence, in any unit; 0 where there is none.

    Returns
    -------
    Bundling
        The result.
    """
    kept, bundles, spans = np.arange(len(sources)), numbered(sources), np.asarray(spans)
    notes, warnings = [], []
    if must_split and labels is not None:
        codes, testable = numbered(labels), is_testable(labels, bundles)
        lone = listed(np.unique(labels[~testable]).tolist())
        if len(np.unique(codes[testable])) < 2 or 2 * testable.sum() < len(codes):
            bundles = _divided(
                bundles, spans, codes, ~testable, np.zeros(len(kept)) if pauses is None else pauses
            )
            if bundles.max() > numbered(sources).max():
                warnings.append(
                    f"These classes have only one recording each: {lone}. It is cut into stretches, so the "
                    "scores tell how well a model does on other parts of the same recording, and may be far "
                    "too high for new ones. Add recordings, or name a group or a test set."
                )
        elif lone and bundles.max() + 1 < len(bundles):
            warnings.append(
                f"These classes have only one recording each, so no split can both train on them and test "
                f"them: {lone}. Add recordings."
            )
        kept = _without_overlaps(bundles, spans, codes)
    if n_dropped := len(sources) - len(kept):
        notes.append(f"dropped {count(n_dropped, 'window')} so that no frame can be on both sides of a split")
    return Bundling(kept, joined(bundles[kept], overlapping(spans[kept])), notes, warnings)


def _divided(
    sources: np.ndarray, spans: np.ndarray, codes: np.ndarray, is_lone: np.ndarray, pauses: np.ndarray
) -> np.ndarray:
    """Cut the sources of lone classes at changes of label, or else at long pauses, or else evenly."""
    is_first = np.append(True, (np.diff(sources) != 0) | (np.diff(codes) != 0))
    for code in np.unique(codes[is_lone]):
        own = np.flatnonzero(codes == code)
        if is_first[own].sum() > 1 or len(own) == 1:
            continue
        if longest := pauses[own[1:]].max():
            is_first[own] |= pauses[own] >= LONG_PAUSE * longest
        else:
            # Each cut costs the windows that cross it. After the first, make only cuts that leave half.
            cost = int(np.sum(spans[own[1:], 1] < spans[own[0], 2]))
            n_parts = min(N_STRETCHES, max(2, 1 + len(own) // (2 * cost)) if cost else len(own))
            n_parts = min(n_parts, (len(own) + cost) // (1 + cost))
            parts = np.arange(1, n_parts)
            is_first[own[parts * (len(own) - (n_parts - 1) * cost) // n_parts + (parts - 1) * cost]] = True
    pieces = np.where(np.isin(sources, sources[is_lone]), np.cumsum(is_first), 0)
    return numbered(sources * (pieces.max() + 1) + pieces)


def _without_overlaps(bundles: np.ndarray, spans: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Choose windows of which no two in different bundles overlap. Rarer classes and earlier ones go first.

    The only window of a bundle, such as one that is centred on a short event, is always kept.
    """
    chains = overlapping(spans)
    contested = np.flatnonzero(is_testable(chains, bundles))
    is_only, is_kept = np.bincount(bundles)[bundles] == 1, np.ones(len(bundles), bool)
    owners = {index: np.full(spans[spans[:, 0] == index, 2].max(), -1) for index in set(spans[contested, 0])}
    for row in contested[np.lexsort((np.bincount(codes)[codes[contested]], ~is_only[contested]))]:
        frames = owners[spans[row, 0]][spans[row, 1] : spans[row, 2]]
        is_kept[row] = is_only[row] or ((frames < 0) | (frames == bundles[row])).all()
        if is_kept[row]:
            frames[:] = bundles[row]
    return np.flatnonzero(is_kept)
