"""Cutting sequences into consecutive runs, one for each slot of a template."""

import numpy as np

from owbench.kernels.compile import kernel


@kernel
def cut_into_runs(costs: np.ndarray, offsets: np.ndarray, longest: np.ndarray, slots: np.ndarray) -> None:
    """Fill `slots` with each frame's slot, so that the sum of `costs[frame, slot]` is smallest.

    Sequence k's slots come in order, each taking from 1 to `longest[k]` frames; such a cut must exist.
    With running totals of the costs, the best start of a run is the minimum over a sliding window. A
    monotonic queue finds it, so the time is linear in the number of frames.
    """
    n_slots = costs.shape[1]
    for k in range(len(offsets) - 1):
        first, n_frames = offsets[k], offsets[k + 1] - offsets[k]
        # best[n] is the smallest cost of giving the first n frames to the slots so far.
        best = np.full(n_frames + 1, np.inf)
        best[0] = 0.0
        starts = np.zeros((n_slots, n_frames + 1), dtype=np.int64)
        queue, entry_costs = np.empty(n_frames, dtype=np.int64), np.empty(n_frames)
        for slot in range(n_slots):
            head = tail = 0
            total, before = 0.0, best[0]
            best[0] = np.inf
            for stop in range(1, n_frames + 1):
                entry_costs[stop - 1] = before - total
                # Of equally good starts, the latest stays.
                while tail > head and entry_costs[queue[tail - 1]] >= entry_costs[stop - 1]:
                    tail -= 1
                queue[tail] = stop - 1
                tail += 1
                if queue[head] < stop - longest[k]:
                    head += 1
                total += costs[first + stop - 1, slot]
                before = best[stop]
                best[stop], starts[slot, stop] = entry_costs[queue[head]] + total, queue[head]
        stop = n_frames
        for slot in range(n_slots - 1, -1, -1):
            for frame in range(starts[slot, stop], stop):
                slots[first + frame] = slot
            stop = starts[slot, stop]
