"""Cutting sequences into consecutive runs, one for each slot of a template."""

import numpy as np

from owbench.kernels.compile import kernel


@kernel
def cut_into_runs(costs: np.ndarray, offsets: np.ndarray, longest: np.ndarray, slots: np.ndarray) -> None:
    """Fill `slots` with each frame's slot, for the least sum of `costs[frame, slot]`.

    Sequence k's slots come in order, each taking from 1 to `longest[k]` frames; such a cut must exist.
    """
    n_slots = costs.shape[1]
    for k in range(len(offsets) - 1):
        first, n_frames = offsets[k], offsets[k + 1] - offsets[k]
        # best[s, n]: the least cost of giving the first n frames to the first s slots.
        best = np.full((n_slots + 1, n_frames + 1), np.inf)
        starts = np.zeros((n_slots + 1, n_frames + 1), dtype=np.int64)
        best[0, 0] = 0.0
        for slot in range(n_slots):
            for stop in range(slot + 1, min(n_frames, (slot + 1) * longest[k]) + 1):
                run_cost = 0.0
                for start in range(stop - 1, max(slot, stop - longest[k]) - 1, -1):
                    run_cost += costs[first + start, slot]
                    if best[slot, start] + run_cost < best[slot + 1, stop]:
                        best[slot + 1, stop] = best[slot, start] + run_cost
                        starts[slot + 1, stop] = start
        stop = n_frames
        for slot in range(n_slots - 1, -1, -1):
            for frame in range(starts[slot + 1, stop], stop):
                slots[first + frame] = slot
            stop = starts[slot + 1, stop]
