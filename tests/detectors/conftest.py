import threading

import pytest

from detectors import DecisionDetector
from tests.detectors.loopback import LoopbackServer


@pytest.fixture
def detector():
    return DecisionDetector(offline=True)


@pytest.fixture
def server():
    with LoopbackServer() as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        yield running
        running.closing.set()
        running.shutdown()
