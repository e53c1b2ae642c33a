"""What a relighter is."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from rohil_policies.data.episode import Episode


class Relighter(ABC):
    def prepare(self, episodes: Sequence[Path], cameras: Sequence[str]) -> None:  # noqa: B027
        """Whatever is done for all of these at once, before any is relit."""

    @abstractmethod
    def relight(self, episode: Episode, number: int, camera: str) -> Iterator[list[np.ndarray]]:
        """For each observation, its frame under each light. A light holds for the episode and all its cameras.

        Several episodes are relit at once, in threads.
        """
