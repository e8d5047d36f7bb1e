"""A reader for another format: motion capture in BVH. Try it with `dataset.path='takes/{label}/*.bvh'`."""

from pathlib import Path

import numpy as np
import pandas as pd

from owbench import register


# The name is the files' ending. A reader returns a DataFrame or an array with a row for each frame, and the
# rate too if the file states it. Patterns, labels and windows then work as for any table.
@register("reader", "bvh")
def bvh(path: Path) -> tuple[pd.DataFrame, float]:
    """Biovision motion capture: a column for each channel of each joint."""
    skeleton, _, motion = path.read_text(encoding="utf-8-sig").partition("MOTION")
    names, joint = [], ""
    for keyword, *words in filter(None, map(str.split, skeleton.splitlines())):
        if keyword in ("ROOT", "JOINT"):
            joint = " ".join(words)
        elif keyword == "CHANNELS":
            names += [f"{joint} {channel}" for channel in words[1:]]
    _, n_frames, _, _, seconds, *values = motion.split()  # Frames: 120  Frame Time: 0.04
    frames = np.array(values, dtype=float).reshape(int(n_frames), len(names))
    return pd.DataFrame(frames, columns=names), 1 / float(seconds)
