import numpy as np


def waves(n=24, lengths=(20,), seed=0):
    """Noisy sequences of three channels, whose class is their frequency; and their labels."""
    rng, y = np.random.default_rng(seed), np.arange(n) % 3
    times = [np.linspace(0, 1, lengths[index % len(lengths)])[:, None] for index in range(n)]
    X = [
        np.sin(3 * (k + 1) * t + [0, 1, 2]) + rng.normal(0, 1.2, (len(t), 3))
        for k, t in zip(y, times, strict=True)
    ]
    return X, np.array(["low", "mid", "top"])[y]


def save_waves(bench, **options):
    """Write 24 training and 36 test sequences, and return the arguments that select them, and both sides."""
    train, test = waves(**options), waves(36, seed=1, **options)
    rows = [
        [f"{side}{index}", label, side, *frame]
        for side, (X, y) in (("train", train), ("test", test))
        for index, (x, label) in enumerate(zip(X, y, strict=True))
        for frame in x.tolist()
    ]
    bench.write_table("waves.csv", [["sequence", "label", "split", "a", "b", "c"], *rows])
    return "dataset=file dataset.path=waves.csv reducer=none pictures=false", train, test
