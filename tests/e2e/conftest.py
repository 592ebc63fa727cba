"""Fixtures for the end-to-end tests. Kafka and Redis start when a test first needs them, and serve the whole run."""

from contextlib import closing

import pytest

from harness.program import Program
from harness.servers import Servers
from harness.workspace import Workspace


def pytest_addoption(parser):
    parser.addoption("--all", action="store_true", help="also run the tests marked slow")


def pytest_runtest_setup(item):
    if item.get_closest_marker("slow") and not item.config.getoption("--all"):
        pytest.skip("slow; runs with --all")


@pytest.fixture
def syncline(tmp_path):
    """The program in an empty folder, with no servers."""
    with closing(Program(tmp_path)) as program:
        yield program


@pytest.fixture(scope="session")
def servers(tmp_path_factory, worker_id):
    folder = tmp_path_factory.getbasetemp()
    with closing(Servers((folder if worker_id == "master" else folder.parent) / "servers")) as shared:
        shared.redis.config_set("appendfsync", "no")  # no test cuts the power
        yield shared


@pytest.fixture
def workspace(tmp_path, servers):
    """A workspace with a name of its own on the shared servers."""
    with closing(Workspace(tmp_path, servers)) as built:
        yield built


@pytest.fixture
def shop(workspace):
    """The usual source: a test API with the datatype shop.contact."""
    return workspace.system("shop")


@pytest.fixture
def crm(workspace):
    """The usual target: a test API with the datatype crm.contact."""
    return workspace.system("crm")
