"""What wild values cost AutoClassifier on Libras: `python -m benchmarks.auto_spikes`."""

import numpy as np

from owbench.classifiers import AutoClassifier
from owbench.datasets import load

N_DRAWS = 10

if __name__ == "__main__":
    data, rng = load("uea", problem="Libras"), np.random.default_rng(0)
    X, new = np.array(list(data.X_train)), np.array(list(data.X_test))
    model, scores = AutoClassifier(n_jobs=1).fit(X, data.y_train), []
    for _ in range(N_DRAWS):
        faulty, spiked = X.copy(), new.copy()
        faulty.flat[rng.integers(X.size)] = -9999
        for x in spiked:
            x.flat[rng.integers(x.size)] += rng.choice([-10, 10]) * X.std()
        misled = AutoClassifier(n_jobs=1).fit(faulty, data.y_train)
        scores.append([model.score(spiked, data.y_test), misled.score(new, data.y_test)])
    print(f"Clean: {model.score(new, data.y_test):.2%}")
    print("A spike in each test sequence: {:.2%}\nOne -9999 in training: {:.2%}".format(*np.mean(scores, 0)))
