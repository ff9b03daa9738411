import pytest

from house_prices import houses
from models.racing import Threads
from tabscout.workflows.training.train import train


@pytest.fixture(scope="session")
def priced(tmp_path_factory):
    """The training of a linear model of house prices, with its file."""
    folder = tmp_path_factory.mktemp("priced")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TABSCOUT_HOME", str(folder))
        patch.setattr("tabscout.workflows.base.registry.Registry.past_measurements", lambda *_: {})
        return train(houses(1500), folder / "a.model", "linear", cluster=Threads())
