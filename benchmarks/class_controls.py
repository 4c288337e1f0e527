"""Measures what case weights, response weights and a loss matrix each do to a classifier.

python -m benchmarks.class_controls
"""

import warnings

import numpy as np

import fppr

PRIORS = np.array([0.80, 0.15, 0.05])
MEANS = np.array([[0, 0, 0, 0, 0], [2, 0, 0, 0, 0], [1, 1.7, 0, 0, 0]])
LOSS = np.array([[0, 1, 1], [2, 0, 1], [10, 10, 0]])
SEEDS = 20


def draw(n, rng):
    labels = rng.choice(3, n, p=PRIORS)
    return MEANS[labels] + rng.normal(size=(n, 5)), labels


def decisions(x, labels, new):
    balanced = (len(labels) / 3 / np.bincount(labels))[labels]

    def fit(**controls):
        return fppr.ppr_classify(x, labels, nterms=2, max_terms=4, **controls)

    with_loss = fit(loss=LOSS)
    densities = np.exp(-((new[:, None] - MEANS) ** 2).sum(axis=2) / 2)
    return {
        "None": fit().predict(new),
        "Balanced case weights, corrected `ww`": fit(weights=balanced).predict(new),
        "Balanced case weights, Friedman's `ww`": fit(
            weights=balanced, weighting="friedman"
        ).predict(new),
        'Loss matrix, `decision="argmax"`': with_loss.predict(new, decision="argmax"),
        'Loss matrix, `decision="risk"`': with_loss.predict(new),
        "The best possible for that loss": (PRIORS * densities @ LOSS).argmin(axis=1),
    }


def main():
    warnings.simplefilter("ignore", fppr.PPRWarning)
    scores = {}
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        (x, labels), (new, truth) = draw(2000, rng), draw(20_000, rng)
        for control, chosen in decisions(x, labels, new).items():
            row = (
                np.mean(chosen == truth),
                np.mean(chosen[truth == 2] == 2),
                LOSS[truth, chosen].mean(),
            )
            scores.setdefault(control, []).append(row)
    print("| Control | Accuracy | Recall of the rare class | Mean loss |\n|---|--:|--:|--:|")
    for control, rows in scores.items():
        print(f"| {control} | {' | '.join(f'{value:.2f}' for value in np.mean(rows, axis=0))} |")


if __name__ == "__main__":
    main()
