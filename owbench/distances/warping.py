"""What DTW and soft-DTW share: feeding the warping kernel groups of references."""

import numpy as np

from owbench.distances.blocks import Block, BlockDistance
from owbench.distances.limits import check_workspace
from owbench.kernels.costs import aligned_empty, to_panels
from owbench.kernels.simd import LANES
from owbench.kernels.warping import warp_group, workspace_size
from owbench.sequences import Sequences


class WarpingDistance(BlockDistance):
    def _block_shape(self, pairs: int, n_queries: int, n_references: int) -> tuple[int, int]:
        # Tall blocks of whole groups: each group is laid out once for all the block's queries.
        columns = LANES * max(1, pairs // (LANES * n_queries))
        return max(LANES, pairs // columns), columns


def warping_block(
    queries: Sequences,
    references: Sequences,
    window: float = 1.0,
    per_step: bool = False,
    gamma: float | None = None,
) -> Block:
    """The block function of DTW, or with `gamma` of soft-DTW. It takes the longest references first."""
    sides = [to_panels(side.frames, side.lengths) for side in (queries, references)]
    n, m = int(queries.lengths.max()), int(references.lengths.max())
    room = workspace_size(n, m, queries.n_features)
    check_workspace(room, n, m, "Reduce the features, or resample the sequences to fewer frames.")

    def block(rows: np.ndarray, columns: np.ndarray, stop: np.ndarray) -> np.ndarray:
        workspace, groups = aligned_empty(room), []
        for start in range(0, len(columns), LANES):
            group = columns[start : start + LANES][::-1].copy()
            out = np.zeros((len(rows), len(group)))
            warp_group(sides[0], rows, sides[1], group, window, per_step, gamma, workspace, stop, out)
            groups.append(out[:, ::-1])
        return np.hstack(groups)

    return block
