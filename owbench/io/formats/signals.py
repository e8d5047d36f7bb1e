"""WAV and EDF files, which state their rate."""

from itertools import groupby
from pathlib import Path

import numpy as np

from owbench.io.limits import failing_as
from owbench.io.options import Log, Options
from owbench.io.recording import made_unique
from owbench.io.table import Table, array_table, arrow_table
from owbench.words import count

CUT_OFF = "(?s).*(truncated|data records)"


def read_wav(path: Path, options: Options, log: Log) -> Table:
    """Read a column for each channel. Whole numbers are scaled to the range from -1 to 1."""
    from scipy.io import wavfile

    with failing_as(path, "WAV", warning="Reached EOF"):
        rate, samples = wavfile.read(path)
    log.budget.spend_on_array(samples.shape, samples.itemsize, path)
    if samples.dtype.kind in "iu":
        half = 2.0 ** (8 * samples.itemsize - 1)
        samples = samples / half - (samples.dtype.kind == "u")
    return array_table(path, samples.astype(np.float64, copy=False), rate=float(rate) or None, is_signal=True)


def read_edf(path: Path, options: Options, log: Log) -> tuple[Table, ...]:
    """Read the signals in their physical units. Those with different rates become tables to join."""
    import edfio

    with failing_as(path, "EDF", warning=CUT_OFF):
        edf = edfio.read_edf(path, lazy_load_data=False, header_encoding="latin-1")
        rates, columns = zip(
            *((signal.sampling_frequency, signal.data) for signal in edf.signals), strict=True
        )
        is_continuous, n_annotations = not edf.reserved.startswith("EDF+D"), len(edf.annotations)
    if not is_continuous:
        raise ValueError(
            f"{path} may have interruptions (EDF+D). Save each continuous part as a file of its own."
        )
    if n_annotations and not str(options.labels).lower().endswith(".edf"):
        log.name("annotations not used", [f"{count(n_annotations, 'annotation')} of {path.name}"], limit=3)
    names = made_unique(label or "signal" for label in edf.labels)
    runs = [list(run) for _, run in groupby(range(len(rates)), rates.__getitem__)]
    return tuple(
        arrow_table(path, [names[k] for k in run], [columns[k] for k in run], rate=rates[run[0]])
        for run in runs
    )


def read_annotations(path: Path) -> Table:
    """Read the annotations of an EDF+ file as a table of labels."""
    import edfio

    with failing_as(path, "EDF", warning=CUT_OFF):
        annotations = edfio.read_edf(path, header_encoding="latin-1").annotations
    if not (rows := [(one.onset, one.duration or 0.0, one.text) for one in annotations]):
        raise ValueError(f"{path} has no annotations to take as labels.")
    columns = [list(column) for column in zip(*rows, strict=True)]
    return arrow_table(path, ["onset (s)", "duration (s)", "label"], columns)
