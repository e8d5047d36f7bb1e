"""Spoken Arabic Digit, by Mouldi Bedda and Nacereddine Hammami. UCI, doi:10.24432/C52C9Q, CC BY 4.0."""

import zipfile
from os import PathLike
from pathlib import Path

import numpy as np

from owbench.datasets.dataset import Dataset
from owbench.datasets.named.storage import download, folder_of, parse_rows, partial
from owbench.io.text import read_text
from owbench.registry import register

URL = "https://archive.ics.uci.edu/static/public/195/spoken+arabic+digit.zip"
SHA256 = "3c8c83404289c49631605421830872be337d92d887e61798385aacbe9423010d"
ARCHIVE = "spoken+arabic+digit.zip"
# A file goes through the digits; each digit through the speakers; each speaker says it ten times.
SPEAKERS = {"Train_Arabic_Digit.txt": range(1, 67), "Test_Arabic_Digit.txt": range(67, 89)}
N_DIGITS = N_REPEATS = 10
N_FEATURES = 13


@register("dataset", "spoken_arabic_digits")
def spoken_arabic_digits(path: str | PathLike[str] | None = None) -> Dataset:
    """Ten digits by 88 speakers: 6,600 + 2,200 utterances, 13 MFCCs (downloaded on first use).

    `Train_Arabic_Digit.txt` and `Test_Arabic_Digit.txt` in the folder work too. The digit and the speaker
    follow from an utterance's place in its file.

    Parameters
    ----------
    path : path, optional
        The folder; by default spoken_arabic_digits under OWBENCH_DATA.

    Returns
    -------
    Dataset
        The utterances with their given split, grouped by speaker.
    """
    folder = folder_of("spoken_arabic_digits", path)
    texts = _read_texts(folder)
    X, digits, speakers, is_test = [], [], [], []
    for side, (name, own_speakers) in enumerate(SPEAKERS.items()):
        each_digit = np.repeat(own_speakers, N_REPEATS)
        X += _split_utterances(texts[name], N_DIGITS * len(each_digit), folder / name)
        digits.append(np.repeat(np.arange(N_DIGITS), len(each_digit)))
        speakers.append(np.tile(each_digit, N_DIGITS))
        is_test.append(np.full(N_DIGITS * len(each_digit), bool(side)))
    return Dataset(X, *map(np.concatenate, (digits, speakers, is_test)), name="spoken_arabic_digits")


def _read_texts(folder: Path) -> dict[str, str]:
    lacking = [name for name in SPEAKERS if not (folder / name).is_file()]
    if not lacking:
        return {name: read_text(folder / name, "utf-8") for name in SPEAKERS}
    if len(lacking) < len(SPEAKERS) and not (folder / ARCHIVE).is_file():
        raise partial(folder, lacking, len(SPEAKERS), URL)
    # The archive is not unpacked, because an interruption could leave partial files.
    with zipfile.ZipFile(_fetch(folder)) as archive:
        members = {Path(member).name: member for member in archive.namelist()}
        return {name: archive.read(members[name]).decode() for name in SPEAKERS}


def _fetch(folder: Path) -> Path:
    try:
        return download(URL, f"sha256:{SHA256}", folder / ARCHIVE)
    except (OSError, ValueError) as error:
        cause = str(error)[:200]
        raise ValueError(
            f"Could not download the spoken digits ({cause}). Get {URL}, and unpack it into {folder}."
        ) from None


def _split_utterances(text: str, expected: int, path: Path) -> list[np.ndarray]:
    lines = text.splitlines()
    frames = parse_rows(lines, N_FEATURES, path)
    numbers = np.flatnonzero([bool(line.strip()) for line in lines])
    utterances = np.split(frames, np.flatnonzero(np.diff(numbers) > 1) + 1)
    if len(utterances) != expected:
        raise ValueError(
            f"{path} is partial or altered: it has {len(utterances):,} utterances, not {expected:,}, and "
            f"the digits are known only from their positions. Get it again from {URL}."
        )
    return utterances
