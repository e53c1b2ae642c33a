"""What may be asked of the skills, from a shell, over ROS or at the console."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from rohil.skills.choosing import job_of
from rohil_policies.skills.card import MAX_TEXT_CHARACTERS, Skill
from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase
from rohil_workcell.task import Name

Seed = Annotated[int, Field(ge=0, lt=2**32)]


class Request(BaseModel):
    """No `Section`, to which the commands "" and "null" would mean that none was given."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    text: str = Field(max_length=MAX_TEXT_CHARACTERS)
    kit: str | None = Field(None, max_length=64)
    seed: Seed = 0

    @field_validator("text")
    @classmethod
    def _says_something(cls, text: str) -> str:
        """Retrieval would refuse it too, but only after its model has loaded."""
        if not text.strip():
            raise ValueError("the command is empty")
        return text


class Running(Request):
    noisy: bool = False
    in_place: bool = False

    def check_fits(self, skill: Skill, real: bool) -> None:
        if skill.scene:
            job_of(skill, self.kit)
        elif self.kit or self.noisy or self.in_place:
            raise InputError(f"{skill.name} was taught, and kit, noisy and in_place are for assembly; drop them")
        if self.noisy and real:
            raise InputError("noisy is for the simulator, but robot is real; drop it")


class Learning(Request):
    name: Name | None = None
    algorithm: Annotated[Literal["ppo", "a2c"], AnyCase] = "ppo"
    reward: Annotated[Literal["generated", "written"], AnyCase] = "generated"
    max_steps: int | None = Field(None, ge=1, le=100_000_000)
