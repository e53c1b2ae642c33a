import pytest

from rohil_workcell.bench import load_bench
from rohil_workcell.errors import InputError
from rohil_workcell.files import update_yaml, write_yaml
from rohil_workcell.task import BUILT_IN_TASKS, Placement, load_task

CLEAN = (BUILT_IN_TASKS / "usb_insertion.yaml").read_text()


def load(tmp_path, content):
    (tmp_path / "t.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_task(tmp_path / "t.yaml")


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("0.01,", "1e-2,"),
        CLEAN.replace("source: scene", "source: Scene").replace("false", "No"),
        CLEAN.replace("control_hz: 10", "control_hz: 10.0").replace("steps: 3000", "steps: 3e3"),
        CLEAN.replace("wrist: {size: 128}", "wrist:").replace("demonstrations: 20", "demonstrations:"),
    ],
)
def test_a_task_reads_the_same_however_it_was_saved(tmp_path, content):
    assert load(tmp_path, content) == load_task("USB_Insertion")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("max_force_n: 40", "max_force_n: -5", "safety.max_force_n is '-5'; it should be greater"),
        ("max_force_n: 40", "max_force_n: nan", "safety.max_force_n is 'nan'"),
        ("max_force_n: 40", "max_forse_n: 40", "safety: unknown key 'max_forse_n' (did you mean max_force_n?)"),
        ("gripper: false", "gripper: false\ngripper: true", 'duplicate key "gripper"'),
        ("name: usb_insertion", "", "name is missing"),
        ("name: usb_insertion", "name: My Task", "name: 'My Task' should be lower-case letters"),
        ("version: 1", "version: 2", "version is 2"),
        ("[0, 0, 0.07]", "[0, 0, 0.2]", "reset.pose, with its jitter, lies outside"),
        ("[0, 0, 0.07]", "[0, 0.07]", "reset.pose.position_m.2 is missing"),
        ("- retract_m: 0.025", "- {retract_m: 0.025, gripper: open}", "reset.steps.0: a step has exactly one"),
        ("- retract_m: 0.025", "- move_to: {position_m: [0, 0, 0.05]}", "reset.steps.0.move_to is turned further"),
        ("source: scene", "source: classifier", "reward: source classifier needs the key classifier"),
        ("  wrist:", "\twrist:", "line 8"),
        ("wrist:", "state:", "give the camera another name"),
        (CLEAN, "", "should hold `key: value` lines"),
        (CLEAN, "[" * 100_000, "nested too deeply"),
        (CLEAN, "#" * 300_000, "larger than the limit"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_task_gets_one_line_with_file_key_and_cause(tmp_path, old, new, cause):
    with pytest.raises(InputError) as refusal:
        load(tmp_path, CLEAN.replace(old, new))
    assert str(refusal.value).startswith(str(tmp_path / "t.yaml"))
    assert cause in str(refusal.value)
    assert "\n" not in str(refusal.value)


def test_a_written_task_reads_back(tmp_path):
    write_yaml(tmp_path / "t.yaml", load_task("usb_insertion"))
    assert load_task(tmp_path / "t.yaml") == load_task("usb_insertion")


def test_updating_a_bench_keeps_its_comments_and_serials(tmp_path):
    path = tmp_path / "bench.yaml"
    path.write_text(
        "# By the window.\ntask_frame: {position_m: [0, 0, 0]}\n"
        "cameras:\n  wrist: {serial: 012345670, calibration: cal}\n"
    )
    update_yaml(path, "task_frame", Placement(position_m=(0.4, 0.1, 0)))
    bench = load_bench(path)
    assert bench.task_frame.position_m == (0.4, 0.1, 0)
    assert (bench.cameras["wrist"].serial, bench.cameras["wrist"].calibration) == ("012345670", tmp_path / "cal")
    assert "# By the window." in path.read_text()


@pytest.mark.parametrize(
    ("markers", "complaint"),
    [
        ("a: {id: 60, size_m: 0.04}", "markers.a.id is '60'"),
        ("a: {id: 1, size_m: 40}", "markers.a.size_m is '40'"),
        ("a: {id: 1, size_m: 0.04}, b: {id: 1, size_m: 0.04}", "markers.b.id is 1, as is a's"),
    ],
)
def test_bad_markers_are_named_when_the_bench_is_read(tmp_path, markers, complaint):
    (path := tmp_path / "bench.yaml").write_text(f"task_frame: {{position_m: [0.5, 0, 0]}}\nmarkers: {{{markers}}}")
    with pytest.raises(InputError, match=f"bench.yaml: {complaint}"):
        load_bench(path)
