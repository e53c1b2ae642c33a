import json

import pytest
from jsonschema import Draft202012Validator
from ruamel.yaml import YAML

from rigs.docs import ROOT, blocks
from rohil.schemas import KINDS, schema_of
from rohil_workcell.errors import InputError
from rohil_workcell.task import BUILT_IN_TASKS, load_task


def texts(*patterns):
    return [path.read_text() for pattern in patterns for path in ROOT.glob(pattern)]


EXAMPLES = {
    "task": texts("workcell/*/tasks/*.yaml", "tests/app/stored/*/task.yaml") + blocks("teach.md", "yaml"),
    "bench": texts("workcell/*/benches/*.yaml", "benchmarks/benches/*.yaml", "tests/app/stored/*/bench.yaml")
    + blocks("hardware.md", "yaml")
    + blocks("skills.md", "yaml"),
    "lighting": texts("sim/*/lighting/*/*.yaml") + blocks("reference.md#lighting-file", "yaml"),
    "sequence": texts("app/*/lifelong/sequences/*.yaml") + blocks("lifelong.md", "yaml"),
    "sweep": texts("benchmarks/sweeps/*.yaml") + blocks("reference.md#sweep-file", "yaml"),
    "hil-serl-mapping": blocks("reference.md#from-hil-serl", "yaml"),
    "lerobot-mapping": blocks("reference.md#from-lerobot", "yaml"),
}
USB = (BUILT_IN_TASKS / "usb_insertion.yaml").read_text()


def mistakes(kind, text):
    validator = Draft202012Validator(json.loads((ROOT / "schemas" / f"{kind}.json").read_text()))
    return [error.message for error in validator.iter_errors(YAML(typ="safe", pure=True).load(text))]


@pytest.mark.parametrize("kind", KINDS)
def test_a_shipped_schema_is_current_and_takes_the_built_in_files(kind):
    shipped = json.loads((ROOT / "schemas" / f"{kind}.json").read_text())
    assert shipped == json.loads(json.dumps(schema_of(KINDS[kind]))), "run `python -m rohil.schemas schemas`"
    Draft202012Validator.check_schema(shipped)
    assert EXAMPLES[kind]
    assert [mistake for text in EXAMPLES[kind] for mistake in mistakes(kind, text)] == []


@pytest.mark.parametrize(
    ("old", "new"),
    [("max_force_n", "max_forse_n"), ("max_force_n: 40", "max_force_n: 400"), ("steps: 3000", "steps: -1")],
)
def test_an_editor_flags_a_mistake(old, new):
    assert len(mistakes("task", USB.replace(old, new))) == 1


def test_an_editor_takes_an_empty_camera_and_an_unquoted_serial():
    bench = "task_frame: {position_m: [0, 0, 0]}\ncameras:\n  wrist: {serial: 123456}\n  side:"
    assert mistakes("bench", bench) == []


def test_a_pasted_no_break_space_is_named(tmp_path):
    (tmp_path / "t.yaml").write_text(USB.replace("version: 1", "version:\N{NO-BREAK SPACE}1"))
    with pytest.raises(InputError, match="line 3 has a no-break space"):
        load_task(tmp_path / "t.yaml")
