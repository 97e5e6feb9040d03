import os
import shutil
from pathlib import Path

import pytest
from hypothesis import settings
from support import QUICK

from hybrid_mt.pipeline import commands
from hybrid_mt.pipeline.creation import create_workspace
from hybrid_mt.pipeline.demo import write_sample

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

_VARIABLES = {"moses": "MOSES_HOME", "docker": "DOCKER_HOST", "fairseq": "FAIRSEQ_PYTHON"}


def pytest_runtest_setup(item):
    for marker, variable in _VARIABLES.items():
        if item.get_closest_marker(marker) and not os.environ.get(variable):
            pytest.skip(f"needs the real {marker}: set {variable}")
    if item.get_closest_marker("gpu") and not pytest.importorskip("torch").cuda.is_available():
        pytest.skip("needs an NVIDIA GPU")


@pytest.fixture(scope="session")
def test_data():
    if not os.environ.get("HYBRID_MT_TEST_DATA"):
        pytest.skip("needs real text and Moses' outputs: set HYBRID_MT_TEST_DATA")
    return Path(os.environ["HYBRID_MT_TEST_DATA"]).resolve()


@pytest.fixture(scope="session")
def reference(test_data):
    return test_data / "moses-reference"


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    return write_sample(tmp_path_factory.mktemp("sample"))


@pytest.fixture(scope="session")
def new_workspace():
    """Makes a quick workspace that holds its own copy of the sample."""

    def make(folder, *overrides, dev=True, recipe="demo"):
        files = write_sample(folder / "data")
        parallel = (files["dev"], files["test"]) if dev else (None, None)
        return create_workspace(
            folder, ["de", "cs"], files["mono"], *parallel, recipe, [*QUICK, *overrides]
        )

    return make


@pytest.fixture(scope="session")
def trained(new_workspace, tmp_path_factory):
    """A folder with every system of `run`. Tests must not change it."""
    workspace = new_workspace(tmp_path_factory.mktemp("trained"), "curriculum.run_with_pbt=iter1")
    commands.run(workspace)
    return workspace.folder


@pytest.fixture
def copy(trained, tmp_path):
    """The same, moved to an awkward path and free to change."""
    return Path(shutil.copytree(trained, tmp_path / 'mé "work\'s" $pace'))
