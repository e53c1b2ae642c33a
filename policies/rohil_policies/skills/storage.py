"""A skill's network as one file. An ITN's file holds its sources too, so it depends on no other."""

import json
from pathlib import Path
from typing import Self, get_args

import numpy as np
import torch
from pydantic import Field

from rohil_policies.data.tensors import read_arrays, write_arrays
from rohil_policies.skills.column import WIDTH, Column
from rohil_policies.skills.itn import Source, Transfer, Variant
from rohil_workcell.errors import InputError
from rohil_workcell.files import Section, validate

NETWORK = "network.safetensors"
MAX_COLUMNS = 256


class Shape(Section):
    observation_size: int = Field(ge=1, le=4096)
    action_size: int = Field(ge=1, le=64)
    width: int = Field(WIDTH, ge=1, le=1024)
    start: int = Field(0, ge=0)
    variant: Variant = get_args(Variant)[0]
    sources: tuple["Shape", ...] = ()

    @classmethod
    def of(cls, network: Column, start: int = 0) -> Self:
        shape = cls(start=start, **{key: getattr(network, key) for key in ("observation_size", "action_size", "width")})
        if not isinstance(network, Transfer):
            return shape
        sources = tuple(cls.of(*source) for source in network.given)
        return shape.model_copy(update={"variant": network.variant, "sources": sources})

    @property
    def columns(self) -> int:
        return 1 + sum(source.columns for source in self.sources)

    def build(self) -> Column:
        if not self.sources:
            return Column(self.observation_size, self.action_size, width=self.width)
        return Transfer(self.observation_size, [Source(s.build(), s.start) for s in self.sources], self.variant)


def save_network(folder: Path, network: Column) -> None:
    shape = np.frombuffer(Shape.of(network).model_dump_json().encode(), np.uint8)
    weights = {name: tensor.numpy() for name, tensor in network.state_dict().items()}
    write_arrays(folder / NETWORK, weights | {"shape": shape}, "skill")


def load_network(folder: Path) -> Column:
    arrays = read_arrays(path := folder / NETWORK, "skill")
    try:
        shape = validate(Shape, json.loads(arrays.pop("shape").tobytes()), path)
        if shape.columns > MAX_COLUMNS:
            raise InputError(f"{path}: it nests {shape.columns} networks; the limit is {MAX_COLUMNS}")
        network = shape.build()
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        usable = np.isfinite(network.act(np.zeros(shape.observation_size))).all()
    except (KeyError, ValueError, RuntimeError):
        usable = False
    if not usable:
        raise InputError(f"{path}: the skill's network is damaged")
    return network
