"""What a person decided about an episode afterwards. It lies beside the episode, which never changes."""

from pathlib import Path
from typing import Annotated, Literal, Self

from rohil_workcell.files import AnyCase, Section, WholeNumber, read_yaml, write_yaml

SUFFIX = ".review.yaml"


class Review(Section):
    version: Annotated[Literal[1], WholeNumber] = 1
    excluded: bool = False
    """It is not learned from, relit or exported."""
    label: Annotated[Literal["success", "failure"], AnyCase] | None = None
    """How it ended, whatever was recorded."""

    @staticmethod
    def file(episode: Path) -> Path:
        return episode.with_suffix(SUFFIX)

    @classmethod
    def of(cls, episode: Path) -> Self:
        return read_yaml(cls.file(episode), cls) if cls.file(episode).exists() else cls()

    def write(self, episode: Path) -> None:
        write_yaml(self.file(episode), self)
