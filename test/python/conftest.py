import os
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest

import waiops

FEATURES = os.environ.get("WAIOPS_TEST_FEATURES", "").split()
ROOT = Path(__file__).parents[2]
SEED = int(os.environ.get("WAIOPS_SEED", 1))


@pytest.fixture
def rng():
    print(f"WAIOPS_SEED={SEED}")
    return np.random.default_rng(SEED)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def graphs():
    """The folder of blur.json, difference.json and accumulate.json."""
    return ROOT / "test" / "tools" / "Inputs"


@pytest.fixture(scope="session")
def need():
    def skip_without(feature):
        if feature not in FEATURES:
            pytest.skip(f"needs {feature}")

    return skip_without


@pytest.fixture(scope="session", params=["cpu", "vulkan"])
def device(request, need):
    need({"cpu": "native", "vulkan": "lavapipe"}[request.param])
    return request.param


@pytest.fixture(scope="session")
def fails():
    @contextmanager
    def expect(kind, code, site=None, match=None):
        with pytest.raises(kind, match=match) as caught:
            yield
        assert isinstance(caught.value, waiops.Error)
        assert (caught.value.code, caught.value.site) == (code, site)

    return expect


@pytest.fixture
def hide_compiler(monkeypatch):
    return lambda: monkeypatch.setenv("WAIOPS_PROGRAM", "/absent/waiops")
