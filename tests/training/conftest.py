import pytest

from stylegrid.api import train
from stylegrid.training.model_file import save_model
from tests.tunes import write_corpus


@pytest.fixture(scope="session")
def training_folder(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("training"), files=12, bars=40)


@pytest.fixture(scope="session")
def default_model(training_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("models") / "default.model"
    save_model(train(training_folder, jobs=1), path)
    return path
