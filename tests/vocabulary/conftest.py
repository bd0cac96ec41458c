import pytest

from wardrisk.vocabulary.vocabulary import Vocabulary


@pytest.fixture(scope="session")
def vocabulary():
    return Vocabulary.load()
