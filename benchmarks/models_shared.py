"""What `race.py` and `train.py` share: choosing and splitting datasets, warm workers, and peers."""

import argparse
import json
import os
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl

from tabscout.core.fit_call import FitCall
from tabscout.stats.sampling import stratified_order
from tabscout.workflows.data.dataset import Dataset
from tabscout.workflows.runtime import Runtime

PEER = Path(__file__).with_name("models_peer.py")
PEER_PATIENCE = 300


def parser_for(description, datasets):
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--datasets", type=int, default=datasets, help="how many, each of another family")
    parser.add_argument("--skip", type=int, default=0, help="pass over this many of the drawn datasets")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--peers", metavar="PYTHON", help="a Python that has the peers")
    parser.add_argument("--cache", type=Path, help="a file that keeps the peers' results between runs")
    return parser


def drawn(args, *conditions):
    manifest = pl.read_csv(args.corpus / "manifest.csv").filter(True, *conditions)
    shuffled = manifest[np.random.default_rng(1).permutation(len(manifest))]
    return (
        shuffled.unique("family", keep="first", maintain_order=True)
        .slice(args.skip, args.datasets)
        .to_dicts()
    )


def dataset_of(entry, path):
    nominal = dict.fromkeys(filter(None, (entry["categorical"] or "").split("|")), "categorical")
    return Dataset(
        path, target=entry["target"], task=entry.get("task", "classification"), kinds=nominal, saved=False
    )


def split_files(args, entry, folder, share, max_rows=None):
    """Write a stratified split of the dataset's cells, and return both paths."""
    table = pl.read_csv(args.corpus / entry["file"], infer_schema=False)
    order = stratified_order(table[entry["target"]].rank("dense").to_numpy().astype(int), 0, least=1)[
        :max_rows
    ]
    paths = folder / "train.csv", folder / "test.csv"
    for rows, path in zip(np.split(order, [round(share * len(order))]), paths, strict=True):
        table[np.random.default_rng(0).permutation(rows)].write_csv(path)
    return paths


@contextmanager
def scratch_home():
    """The base holds the bundled datasets only."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TABSCOUT_HOME"] = folder
        yield Path(folder)


@contextmanager
def warm_runtime(jobs, family):
    """A runtime whose workers have loaded their libraries, and which knows nothing of the family."""
    with Runtime(jobs, without_family=family) as runtime:
        runtime.runner.run_one(FitCall(int, 60), lambda: None)
        yield runtime


def peer_result(args, peer, key, train, test):
    """Its accuracy and seconds, or None if it failed or is not to be run."""
    cache = json.loads(args.cache.read_text()) if args.cache and args.cache.exists() else {}
    if (key := f"{peer} {key}") not in cache and args.peers:
        command = [args.peers, "-P", PEER, peer, train, test, str(args.jobs)]
        try:
            done = subprocess.run(
                command, capture_output=True, timeout=PEER_PATIENCE, check=True, cwd=train.parent
            )
            cache[key] = json.loads(done.stdout.splitlines()[-1])
        except subprocess.SubprocessError:
            cache[key] = None
        if args.cache:
            args.cache.write_text(json.dumps(cache, indent=1))
    return cache.get(key)
