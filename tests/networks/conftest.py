import pytest
from networks.oracles import BURGLARY

import bayeszoo as bz


@pytest.fixture
def read_text(tmp_path):
    """Reads a network from the text of a BIF file."""

    def read(text):
        (tmp_path / "net.bif").write_bytes(text.encode())
        return bz.read_bif(tmp_path / "net.bif")

    return read


@pytest.fixture
def burglary(read_text):
    return read_text(BURGLARY)
