"""What `recommend` costs on 10,000 rows by 20, beside importing its libraries: `python benchmarks/advice.py`.

`race.py` times it beside measuring every model, and `tabscout base evaluate` prints how good the advice is.
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl
from harness import print_table, run
from sklearn.datasets import make_classification

if __name__ == "__main__":
    X, y = make_classification(10_000, 20, n_informative=10, n_classes=3, weights=[0.6, 0.3], random_state=1)
    with tempfile.TemporaryDirectory() as folder:
        table, home = Path(folder, "table.csv"), {"TABSCOUT_HOME": folder}
        pl.DataFrame(X.round(4)).with_columns(label=np.array(["a", "b", "c"])[y]).write_csv(table)
        imports = run([sys.executable, "-c", "import sklearn.ensemble, polars"], repeats=5).wall
        command = [Path(sys.executable).with_name("tabscout"), "recommend", table, "--fresh"]
        first, later = run(command, home).wall, run(command, home, repeats=5).wall
    rows = [("importing", imports), ("recommend", later), ("recommend, the first time in a new home", first)]
    print_table(["10,000 x 20", "seconds", "ratio"], [(name, wall, wall / imports) for name, wall in rows])
