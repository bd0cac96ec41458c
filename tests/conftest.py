import os
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def test_data():
    """The folder of public data sets, which are not part of the project."""
    folder = os.environ.get("WARDRISK_TEST_DATA")
    if not folder:
        pytest.skip("WARDRISK_TEST_DATA does not name the folder of public data sets")
    return Path(folder).resolve()
