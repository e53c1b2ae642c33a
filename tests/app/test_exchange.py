"""`rohil data`: every expected value is an episode that the simulator recorded."""

import json
import pickle
import shutil
from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from typer.testing import CliRunner

from rigs.cli import usb_task
from rigs.docs import blocks
from rigs.foreign import demonstrations, hil_serl_transitions, write_lerobot
from rohil import offline
from rohil.arguments import Arguments
from rohil.cli import app
from rohil.exchange.conversion import labelled, to_view
from rohil.plan import make_plan
from rohil.policy import load_policy
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_policies.hil.recipes import RECIPES
from rohil_workcell.errors import InputError
from rohil_workcell.files import write_yaml
from rohil_workcell.task import View

OWN, FROM_HIL_SERL, FROM_LEROBOT = blocks("teach.md#exchanging-data", "sh") + blocks("reference.md#imports", "sh")
HIL_SERL_MAPPING, LEROBOT_MAPPING = blocks("reference.md#imports", "yaml")


def command(line):
    return json.loads(CliRunner().invoke(app, [*line.split()[1:], "--json"], catch_exceptions=False).stdout)


def refused(line, cause):
    before = sorted(path for path in Path().rglob("*") if path.is_file())
    with pytest.raises(InputError) as refusal:
        command(line)
    assert cause in str(refusal.value)
    assert sorted(path for path in Path().rglob("*") if path.is_file()) == before


def episodes(path):
    return [Episode.read(file) for file in Run.open(Path(path)).folder.episodes()]


@pytest.fixture
def run(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("hil-serl.yaml").write_text(HIL_SERL_MAPPING)
    Path("lerobot.yaml").write_text(LEROBOT_MAPPING)
    return Run.open(shutil.copytree(trained, tmp_path / "runs/usb"))


@pytest.fixture(scope="module")
def pickled(trained):
    return pickle.dumps(hil_serl_transitions(Run.open(trained)))


@pytest.fixture(scope="module")
def dataset(trained, tmp_path_factory):
    write_lerobot(Run.open(trained), root := tmp_path_factory.mktemp("theirs"))
    return root


@pytest.fixture
def theirs(run, dataset):
    return shutil.copytree(dataset, Path("datasets/theirs"))


def assert_recovered(run, last=None):
    """`last` leaves out the final observation, which LeRobot does not keep."""
    for got, recorded in zip(episodes("runs/imported"), demonstrations(run), strict=True):
        state = recorded.observations["state"].copy()
        state[:, 12:18] -= state[0, 12:18]
        np.testing.assert_allclose(got.action, recorded.action, atol=2e-5)
        np.testing.assert_allclose(got.observations["state"][:last], state[:last], atol=1e-5)
        np.testing.assert_array_equal(got.observations["wrist"][:last], recorded.observations["wrist"][:last])
        for label in ("reward", "terminated", "truncated", "operator", "valid", "demonstration", "policy_action"):
            np.testing.assert_array_equal(getattr(got, label), getattr(recorded, label))


def test_the_documented_round_trip_restores_every_array_and_trains(run):
    *results, pretrained = map(command, OWN.splitlines())
    recorded = episodes(run.path)
    assert {(each["episodes"], each["steps"]) for each in results} == {(len(recorded), sum(map(len, recorded)))}
    assert results[0]["warnings"] == []
    for got, original in zip(episodes("runs/copy"), recorded, strict=True):
        assert got.to_arrays().keys() == original.to_arrays().keys()
        for name, array in original.to_arrays().items():
            np.testing.assert_array_equal(got.to_arrays()[name], array, strict=True)
    assert (pretrained["checkpoint"], pretrained["updates"]) == (0, 20)
    assert load_policy("runs/copy")({name: film[0] for name, film in recorded[0].observations.items()}).any()
    refused(OWN.splitlines()[1], "already exists")

    shutil.rmtree("datasets/usb/rohil")
    refused("rohil data import datasets/usb --out runs/bare", "name a task with --task")
    command("rohil data import datasets/usb --out runs/bare --task usb_insertion")
    for got, original in zip(episodes("runs/bare"), recorded, strict=True):
        for label in ("action", "reward", "operator", "terminated"):
            np.testing.assert_array_equal(getattr(got, label), getattr(original, label), strict=True)
        np.testing.assert_array_equal(got.observations["state"][:-1], original.observations["state"][:-1])
        assert got.valid[-1] == got.succeeded


def read_bag(path):
    topics = defaultdict(list)
    with Path(path).open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert reader.get_header().profile == "ros2"
        for _, channel, raw, message in reader.iter_decoded_messages():
            topics[channel.topic].append((raw, message))
    return topics


def test_independent_readers_open_the_bag(run):
    from rclpy.serialization import deserialize_message
    from sensor_msgs.msg import CameraInfo

    command("rohil data export runs/usb --format MCAP --out usb.mcap")
    bag, recorded = read_bag("usb.mcap"), episodes(run.path)

    def check(topic, read, name, convert=lambda array: array):
        expected = np.concatenate([convert(episode.to_arrays()[name]) for episode in recorded])
        np.testing.assert_array_equal([read(message) for _, message in bag[topic]], expected)

    def pixels(dtype, *channels):
        return lambda image: np.frombuffer(image.data, dtype).reshape(image.height, image.width, *channels)

    for label in ("action", "reward", "operator"):
        check(f"/{label}", lambda message: message.data, label)
    check("/wrench", lambda message: message.wrench.force.z, "observations/state", lambda state: state[:, 14])
    check("/current_pose", lambda message: message.pose.position.y, "record/tool_pose", lambda poses: poses[:, 1, 3])
    check("/tf", lambda tf: tf.transforms[2].transform.translation.x, "record/wrist.pose", lambda poses: poses[:, 0, 3])
    check("/wrist/image_raw", pixels(np.uint8, 3), "observations/wrist")
    check("/wrist/depth", pixels("<f4"), "record/wrist.depth", lambda units: np.float32(units * 1e-4))
    assert np.diff([raw.log_time for raw, _ in bag["/wrench"][:3]]).tolist() == [10**8, 10**8]
    lens = deserialize_message(bag["/wrist/camera_info"][0][0].data, CameraInfo)
    np.testing.assert_array_equal(lens.k, recorded[0].record["wrist.intrinsics"][0].ravel())


@pytest.mark.parametrize("adjoint", [True, False])
def test_hil_serl_demonstrations_become_the_episodes_that_were_recorded(run, adjoint):
    Path("demos.pkl").write_bytes(pickle.dumps(hil_serl_transitions(run, adjoint)))
    assert command(FROM_HIL_SERL)["demonstrations"] == 2
    assert_recovered(run)


def test_an_import_goes_on_training_with_no_new_demonstrations_and_exports(run, pickled, monkeypatch):
    monkeypatch.setitem(RECIPES, "default", run.settings.training.recipe)
    Path("demos.pkl").write_bytes(pickled)
    command(FROM_HIL_SERL)
    command("rohil data export runs/imported --format mcap --out imported.mcap")
    assert read_bag("imported.mcap")["/current_pose"][0][1].header.frame_id == "start"
    result = offline.train(make_plan(Arguments(run=Path("runs/imported"), steps=3)))
    assert (result["demonstrations"], result["steps"], result["updates"]) == (2, 3, 26)


def test_without_infos_the_mapping_must_say_who_acted_and_where(run, pickled):
    transitions = [{key: value for key, value in each.items() if key != "infos"} for each in pickle.loads(pickled)]
    Path("demos.pkl").write_bytes(pickle.dumps(transitions))
    refused(FROM_HIL_SERL, "give reset_pose and relative_frame")
    where = "reset_pose: {position_m: [0.5, 0, 0.12], rpy_deg: [180, 0, 0]}\nrelative_frame: adjoint\n"
    Path("hil-serl.yaml").write_text(HIL_SERL_MAPPING + where)
    refused(FROM_HIL_SERL, "operator: always")
    Path("hil-serl.yaml").write_text(HIL_SERL_MAPPING + where + "operator: always")
    command(FROM_HIL_SERL)
    for got, recorded in zip(episodes("runs/imported"), demonstrations(run), strict=True):
        np.testing.assert_allclose(got.action, recorded.action, atol=0.02)  # The start's jitter is not known.


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda steps: steps.clear(), "no episodes"),
        (lambda steps: steps.pop(0), "no zero pose"),
        (lambda steps: steps.pop(3), "do not follow one another"),
        (lambda steps: steps[3].pop("rewards"), "not HIL-SERL's list"),
        (lambda steps: steps[3].update(rewards=0.5), "a shaped reward"),
        (lambda steps: steps[3].update(dones="no"), "dones should be one number"),
        (lambda steps: steps[-1].update(actions=np.full(6, np.nan)), "episode 1: actions should be finite"),
        (lambda steps: steps[0]["observations"].update(state=np.zeros((1, 38))), "(1, 19), not (1, 38)"),
        (lambda steps: steps[0]["observations"].update(wrist_1=np.zeros((1, 8, 8, 3))), "a uint8 image"),
        (lambda steps: steps[3]["infos"]["original_state_obs"].update(tcp_vel=np.ones(6)), "kind of RelativeFrame"),
        (lambda steps: [each.update(actions=-each["actions"]) for each in steps], "does not move as the actions say"),
        (lambda steps: [each.update(actions=np.append(each["actions"], 1)) for each in steps], "gripper: false"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_wrong_hil_serl_file_leaves_nothing(run, pickled, spoil, cause):
    spoil(transitions := pickle.loads(pickled))
    Path("demos.pkl").write_bytes(pickle.dumps(transitions))
    refused(FROM_HIL_SERL, cause)


def test_the_scale_of_hil_serls_actions_is_never_assumed(run, pickled):
    Path("demos.pkl").write_bytes(pickled)
    Path("hil-serl.yaml").write_text("cameras: {wrist: wrist_1}")
    refused(FROM_HIL_SERL, "its ACTION_SCALE is not stored")


def test_a_foreign_lerobot_dataset_becomes_the_episodes_that_were_recorded(run, theirs):
    assert command(FROM_LEROBOT)["warnings"] == []
    assert_recovered(run, last=-1)


def test_targets_gripper_levels_and_a_bare_pose_are_enough(run, theirs):
    write_yaml(Path("grasp.yaml"), usb_task(gripper=True))
    mapping = "".join(line for line in LEROBOT_MAPPING.splitlines(True) if not line.startswith(("  twist", "  wrench")))
    action = """action:
      target: {position_m: "target[0:3]", rpy_rad: "target[3:6]"}
      gripper: {column: grip_level, shut: 0, open: 255}"""
    Path("lerobot.yaml").write_text(mapping.partition("action:")[0].replace("next.reward", "Always") + action)
    assert "no forces" in command(FROM_LEROBOT.replace("usb_insertion", "grasp.yaml"))["warnings"][0]
    got, recorded = episodes("runs/imported")[0], demonstrations(run)[0]
    np.testing.assert_allclose(got.action[:, :6], recorded.action, atol=2e-5)
    assert got.action[:10, 6].tolist() == [0, 0, 0, 0, 1, 0, 0, 0, -1, 0]
    assert (got.gripper_penalty < 0).tolist() == (got.action[:, 6] != 0).tolist()
    descents = (each.observations["state"][:-1, 8].mean() for each in (got, recorded))
    assert next(descents) == pytest.approx(next(descents), rel=0.3)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("    axes: base", "    axes: tool", "does not move as the actions say"),
        ("quaternion_xyzw", "quaternion_wxyz", "from the reset.pose of task"),
        ("translation_m: 0.02", "translation_m: 1", "which would need translation_m"),
        ("translation_m: 0.02", "translation_m: 0.0005", "times as far"),
        ("state[3:7]", "state[4:8]", "unit quaternions"),
        ("action[3:6]", "action[3:5]", "should hold 3 finite numbers"),
        ("observation.velocity", "observation.velocty", "did you mean observation.velocity?"),
        ("{wrist: hand}", "{}", "valid: hand; say which is the task's"),
        ("{wrist: hand}", "{wirst: hand}", "did you mean wrist?"),
        ("operator: always", "", "set operator in --mapping"),
        ("next.reward", "action[0]", "a shaped reward"),
        (LEROBOT_MAPPING, "cameras: {wrist: hand}", "does not say what its numbers mean"),
    ],
    ids=lambda text: text[:20],
)
def test_a_wrong_lerobot_mapping_is_refused(theirs, old, new, cause):
    Path("lerobot.yaml").write_text(LEROBOT_MAPPING.replace(old, new))
    refused(FROM_LEROBOT, cause)


@pytest.mark.parametrize(
    ("file", "spoil", "cause"),
    [
        ("meta/info.json", lambda text: text.replace(b"v3.0", b"v2.1"), "convert it to v3.0"),
        ("meta/info.json", lambda text: text.replace(b'"fps": 10', b'"fps": 30'), "recorded at 30 Hz"),
        ("meta/info.json", lambda text: text[:20], "info.json"),
        ("meta/episodes/*/*", lambda text: text[:200], "meta/episodes"),
        ("data/*/*", lambda text: text[:2000], "data/chunk-000"),
        ("videos/*/*/*", lambda text: text[:2000], "is unreadable"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_lerobot_dataset_is_refused(theirs, file, spoil, cause):
    path = next(theirs.glob(file))
    path.write_bytes(spoil(path.read_bytes()))
    refused(FROM_LEROBOT, cause)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda e: replace(e, action=e.action * np.nan), "action is not finite"),
        (lambda e: replace(e, action=e.action + 2), "beyond ±1"),
        (lambda e: replace(e, terminated=~e.terminated), "end at its last step"),
        (lambda e: replace(e, observations={"state": e.observations["state"]}), "no observations/wrist"),
        (lambda e: replace(e, record={"wrist.depth": e.record["wrist.depth"][1:]}), "record/wrist.depth"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_check_and_export_name_a_wrong_episode(run, spoil, cause):
    path = run.folder.episodes()[1]
    spoil(Episode.read(path)).write(path)
    refused("rohil data check runs/usb", cause)
    refused("rohil data export runs/usb --format mcap --out usb.mcap", path.name)


def test_an_episode_ends_at_its_first_success():
    episode = labelled({"state": np.zeros((5, 19))}, np.ones((4, 6)), np.array([0, 1, 1, 1]), np.array([1, 0, 1, 1]))
    assert (len(episode), len(episode.observations["state"]), episode.succeeded) == (2, 3, True)
    assert not episode.demonstration


def test_only_a_whole_frame_is_cropped():
    picture, right_half = np.zeros((64, 128, 3), np.uint8), View(crop=(0.51, 0, 1, 1), size=64)
    picture[:, 64:] = 200
    assert (to_view(picture, right_half) == 200).all()
    np.testing.assert_array_equal(to_view(picture[:, 32:96], right_half), picture[:, 32:96])
