import pytest

import tabscout
from churn import customers
from models.racing import Threads


@pytest.fixture(scope="module")
def churn_file(tmp_path_factory):
    customers(4000).write_csv(path := tmp_path_factory.mktemp("churn") / "customers.csv")
    return path


@pytest.fixture
def trained():
    def train(table, model="logistic", output=None, **options):
        options = {"validation": "random", "folds": 3, "cluster": Threads(), **options}
        return tabscout.train(table, output, model, **options)

    return train
