"""Finds known phrases in a list of words."""

from collections.abc import Iterator, Sequence
from typing import Generic, TypeVar

T = TypeVar("T")


class Phrases(Generic[T]):
    """Phrases of whole words, each with a meaning. Where two overlap, the earlier and then the longer wins."""

    def __init__(self, meanings: dict[tuple[str, ...], T]) -> None:
        self.meanings = meanings
        self.longest = {phrase[0]: len(phrase) for phrase in sorted(meanings, key=len) if phrase}

    def find(self, text: Sequence[str]) -> Iterator[tuple[int, int, T]]:
        """Yield the start, end and meaning of each phrase in `text`."""
        longest, taken = self.longest, 0
        for start, word in enumerate(text):
            if word in longest and start >= taken:
                for end in range(min(start + longest[word], len(text)), start, -1):
                    meaning = self.meanings.get(tuple(text[start:end]))
                    if meaning is not None:
                        yield start, end, meaning
                        taken = end
                        break
