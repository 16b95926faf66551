from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pytest

from islands.clusters.node import NodeSpec, ray_node


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One process takes all that need the shared cluster, and first. Each folder, with its kernels, goes to one."""
    items.sort(key=lambda item: "shared_head" not in item.fixturenames)
    for item in items:
        item.add_marker(pytest.mark.xdist_group("ray" if "shared_head" in item.fixturenames else item.path.parent.name))


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real tables beside the checkout."""
    return _shared("data")


@pytest.fixture(scope="session")
def shared_faults():
    """The folder of small, awkward tables beside the checkout."""
    return _shared("faults")


def _shared(name):
    folder = Path(__file__).parents[2] / "shared" / name
    if not folder.is_dir():
        pytest.skip(f"../shared/{name} is absent")
    return folder


@pytest.fixture(scope="session")
def shared_head():
    """One token-protected Ray node with 2 CPUs, on loopback. `ray_session(shared_head.settings, n)` joins it."""
    with ray_node(NodeSpec(cpus=2)) as head:
        yield head


@pytest.fixture(scope="session")
def shared_ray(shared_head):
    """The overrides with which an `sgp` subprocess joins the shared cluster."""
    return _overrides(shared_head)


class OwnRay:
    """A cluster whose head has one CPU; `overrides` join it."""

    def __init__(self, nodes):
        self._nodes = nodes
        self.head = nodes.enter_context(ray_node(NodeSpec(cpus=1)))
        self.overrides = _overrides(self.head)

    def add_node(self, cpus=1):
        """Returns once the node has joined. Its `kill()` ends it without warning."""
        node = self._nodes.enter_context(ray_node(replace(self.head.spec, cpus=cpus, head=self.head.address)))
        assert node.address == self.head.address
        return node


@pytest.fixture
def own_ray():
    """For tests that add and lose nodes."""
    with ExitStack() as nodes:
        yield OwnRay(nodes)


def _overrides(head):
    return ["cluster=ray", f"cluster.address={head.address}", f"cluster.token_file={head.settings.token_file}"]
