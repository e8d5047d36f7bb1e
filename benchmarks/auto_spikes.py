"""What wild values cost AutoClassifier on Libras: `python -m benchmarks.auto_spikes`."""

import numpy as np

from owbench.classifiers import AutoClassifier
from owbench.datasets import load

N_DRAWS = 10

if __name__ == "__main__":
    data, rng = load("uea", problem="Libras"), np.random.default_rng(0)
    X, new = np.array(list(data.X_train)), np.array(list(data.X_test))
    y, y_new = np.asarray(data.y_train), np.asarray(data.y_test)
    model, scores = AutoClassifier(n_jobs=1).fit(X, y), []
    for _ in range(N_DRAWS):
        faulty, spiked = X.copy(), new.copy()
        faulty.flat[rng.integers(X.size)] = -9999
        for x in spiked:
            x.flat[rng.integers(x.size)] += rng.choice([-10, 10]) * X.std()
        misled = AutoClassifier(n_jobs=1).fit(faulty, y)
        scores.append([model.score(spiked, y_new), misled.score(new, y_new)])
    print(f"Clean: {model.score(new, y_new):.2%}")
    print("A spike in each test sequence: {:.2%}\nOne -9999 in training: {:.2%}".format(*np.mean(scores, 0)))
