"""The options of `rohil relight`: which go together, and which of them a set keeps."""

import re
from dataclasses import replace
from typing import Annotated, Self

import torch
from pydantic import model_validator

from rohil.relighting import MAX_LIGHTS, MIN_LIGHTS, Outside, RelighterName, Relighting
from rohil_policies.compute import CPU, choose_device
from rohil_policies.relight import cosmos, folder
from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, RelativePath, Section, validate

OWN_OPTIONS = {
    "embedded": ("lights", "hdri", "depth", "device"),
    "jitter": ("lights",),
    "folder": ("frames",),
    "cosmos": ("cosmos", "cosmos_python", "cosmos_offload", "device"),
}


class RelightOptions(Section):
    relighter: RelighterName | None = None
    name: str | None = None
    lights: int | None = None
    hdri: tuple[RelativePath, ...] = ()
    depth: bool = True
    export: RelativePath | None = None
    frames: RelativePath | None = None
    cosmos: RelativePath | None = None
    cosmos_python: str = "python"
    cosmos_offload: bool = False
    device: Annotated[str | None, AnyCase] = None

    @property
    def chosen(self) -> str:
        return self.relighter or ("folder" if self.frames or self.export else "cosmos" if self.cosmos else "embedded")

    @model_validator(mode="after")
    def _belong_together(self) -> Self:
        given, own = self.model_fields_set - {"relighter"}, OWN_OPTIONS[self.chosen]
        if self.export and self.chosen == "folder":
            if others := given - {"export"}:
                raise ValueError(f"--export only writes the recorded frames out; drop {_flag(min(others))}")
        elif others := given - {"name", *own}:
            valid = ", ".join(map(_flag, own))
            raise ValueError(f"{_flag(min(others))} is not for relighter {self.chosen}, which takes {valid}")
        elif self.chosen in ("folder", "cosmos") and own[0] not in given:
            raise ValueError(f"relighter {self.chosen} needs {_flag(own[0])}")
        elif self.chosen == "cosmos" and not re.fullmatch(
            r"cuda(:\d{1,2})?", "cuda" if self.device is None else self.device
        ):
            raise ValueError("relighter cosmos runs only on a GPU; --device should be cuda or cuda:N")
        return self

    def shading_device(self) -> torch.device:
        """Only the embedded relighter uses this torch. Cosmos has its own, which may find a GPU where this cannot."""
        return choose_device(self.device) if self.chosen == "embedded" else CPU

    def split(self) -> tuple[Relighting, Outside]:
        """What the set keeps, and what it must not."""
        if self.frames:
            lights = folder.subfolders(self.frames)
            if not MIN_LIGHTS <= len(lights) <= MAX_LIGHTS:
                raise InputError(
                    f"{self.frames}: it needs {MIN_LIGHTS} to {MAX_LIGHTS} lights, and has {len(lights)}; "
                    f"the layout is {folder.LAYOUT}"
                )
            return Relighting(relighter="folder", lights=len(lights)), lights
        if self.cosmos:
            found = cosmos.Cosmos.find(self.cosmos, self.cosmos_python, self.cosmos_offload)
            found = replace(found, gpu=(self.device or "").partition(":")[2])
            return Relighting(relighter="cosmos", lights=cosmos.LIGHTS), found
        given = self.model_dump(include={"relighter", "lights", "depth"}, exclude_none=True)
        return validate(Relighting, given | {"hdris": self.hdri}, "options"), None


def _flag(option: str) -> str:
    return "--[no-]depth" if option == "depth" else f"--{option.replace('_', '-')}"
