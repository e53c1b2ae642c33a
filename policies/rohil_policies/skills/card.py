"""What the Skill Space knows about a skill, apart from its model."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from rohil_workcell.files import Section, read_json, validate, write_atomically
from rohil_workcell.task import Name

CARD = "card.json"
MAX_TEXT_CHARACTERS = 1000


class Skill(Section):
    version: Literal[1] = 1
    id: int = Field(default=0, ge=0)
    """`SkillSpace.add` gives it its final value."""
    name: Name
    description: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT_CHARACTERS)]
    """What it does, as a command. Retrieval reads it."""
    model: Literal["network", "taught"]
    """A state-based network for an assembly scene, or a policy taught with HIL-SERL."""
    scene: Name | None = None
    """`nut_bolt` or `peg_hole`; None for a taught skill."""
    kit: str | None = None
    """The variant of parts that it was trained on."""
    actions: tuple[Name, ...] = ()
    """Its steps in order, such as ("pick", "place"); empty for a taught skill."""
    success_rate: float | None = Field(default=None, ge=0, le=1)
    episodes: int = Field(default=0, ge=0)
    """How many episodes `success_rate` was measured on."""
    steps: int = Field(default=0, ge=0)
    """Of training."""
    sources: tuple[int, ...] = ()
    """The ids of the skills that it was learned from."""

    @property
    def kind(self) -> str:
        """Such as "pick", "pick_place" or "taught"."""
        return "_".join(self.actions) or "taught"

    @model_validator(mode="after")
    def _fits_its_model(self) -> Self:
        if self.model == "network" and not (self.scene and self.actions):
            raise ValueError("a network skill needs a scene and its actions")
        if self.model == "taught" and (self.scene or self.actions):
            raise ValueError("a taught skill has no scene and no actions")
        return self


def read_card(folder: Path) -> Skill:
    return validate(Skill, read_json(folder / CARD), folder / CARD)


def write_card(folder: Path, skill: Skill) -> None:
    write_atomically(folder / CARD, skill.model_dump_json(indent=2).encode() + b"\n")
