"""JSON Schemas of the files that people type, for editors. `python -m rohil.schemas FOLDER` writes them."""

import json
import sys
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from rohil.exchange.mapping import HilSerlMapping, LeRobotMapping
from rohil.lifelong.sequence import TaskSequence
from rohil.sweeps.plan import Sweep
from rohil_sim.lighting.conditions import Lighting
from rohil_workcell.bench import Bench
from rohil_workcell.files import write_atomically
from rohil_workcell.task import Task

KINDS: dict[str, type[BaseModel]] = {
    "task": Task,
    "bench": Bench,
    "lighting": Lighting,
    "sequence": TaskSequence,
    "sweep": Sweep,
    "hil-serl-mapping": HilSerlMapping,
    "lerobot-mapping": LeRobotMapping,
}


class _AsTyped(GenerateJsonSchema):
    """Allows what `read_yaml` does and an editor's YAML parser would otherwise flag."""

    def model_schema(self, schema: Any) -> dict[str, Any]:
        section = super().model_schema(schema)
        return section if section.get("required") else section | {"type": ["object", "null"]}  # As in `wrist:`.

    def str_schema(self, schema: Any) -> dict[str, Any]:
        return super().str_schema(schema) | {"type": ["string", "integer"]}  # As in a serial number.

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def schema_of(model: type[BaseModel]) -> dict[str, Any]:
    return {"$schema": _AsTyped.schema_dialect} | model.model_json_schema(schema_generator=_AsTyped)


if __name__ == "__main__":
    for kind, model in KINDS.items():
        write_atomically(Path(sys.argv[1], f"{kind}.json"), f"{json.dumps(schema_of(model), indent=2)}\n".encode())
