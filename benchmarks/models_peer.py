"""The peer of `race.py`. It runs under a Python that has lazypredict.

    python benchmarks/models_peer.py lazypredict TRAIN.csv TEST.csv JOBS

The class is the last column. It prints the test accuracy and the seconds of the work, imports aside, as JSON.
"""

import json
import sys
import time
import warnings

import pandas as pd


def lazypredict(jobs):
    from lazypredict.Supervised import LazyClassifier

    def score(X, y, test_X, test_y):
        return LazyClassifier(ignore_warnings=True).fit(X, test_X, y, test_y)[0]["Accuracy"].max()

    return score


def main(peer, train, test, jobs):
    score = {"lazypredict": lazypredict}[peer](int(jobs))
    parts = [pd.read_csv(path, keep_default_na=False, na_values=[""], dtype=str) for path in (train, test)]
    X = pd.concat(parts, ignore_index=True)
    y = pd.factorize(X.pop(X.columns[-1]))[0]
    X.columns = [f"x{index}" for index in range(X.shape[1])]  # LightGBM refuses some names.
    for name in X.columns:
        numbers = pd.to_numeric(X[name], errors="coerce")
        X[name] = numbers if numbers.isna().equals(X[name].isna()) else X[name].fillna("").astype(object)
    cut, began = len(parts[0]), time.perf_counter()
    accuracy = score(X[:cut].copy(), y[:cut], X[cut:].copy(), y[cut:])
    print("\n" + json.dumps({"accuracy": float(accuracy), "seconds": time.perf_counter() - began}))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(*sys.argv[1:])
