"""The simulated graph, over real DDS and in stepped time."""

import json
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from rigs.cli import new_run, rohil, usb_task
from rigs.graph import Launch, episodes_of
from rohil_policies.data.run import RunFolder
from rohil_workcell.files import write_yaml


@pytest.fixture
def run(trained, tmp_path):
    """Its next episodes are short."""
    run = shutil.copytree(trained, tmp_path / "run")
    write_yaml(run / "task.yaml", usb_task(demonstrations=2, episode_steps=20))
    return run


def stored(run):
    return len(RunFolder(run).episodes())


def bound_addresses(pid):
    """Of its TCP and UDP sockets, as the kernel prints them."""
    sockets = {str(fd.readlink()) for fd in Path(f"/proc/{pid}/fd").iterdir() if fd.exists()}
    tables = [Path(f"/proc/{pid}/net", kind) for kind in ("udp", "udp6", "tcp", "tcp6")]
    rows = [row.split() for table in tables if table.exists() for row in table.read_text().splitlines()[1:]]
    return {row[1].split(":")[0] for row in rows if f"socket:[{row[9]}]" in sockets}


def test_interventions_reach_both_buffers_and_new_weights_reach_the_actor(tmp_path):
    run = new_run(tmp_path / "run")
    with Launch(run, "steps:=250", "episodes:=2", "--json") as graph:
        graph.listen().wait_for(lambda: graph.newest("weights", "online"))
        assert set(graph.nodes()) == {"simulator", "teleop", "actor", "learner", "console"}
        assert set().union(*map(bound_addresses, graph.nodes().values())) == {"0100007F"}
        assert graph.finish() == 0, graph.output
    result, episodes = json.loads(graph.output.splitlines()[-1]), episodes_of(run)
    shown = sum(len(episode) for episode in episodes if episode.demonstration)
    assert result["intervention_steps"] == sum(episode.operator.sum() for episode in episodes) - shown > 0
    assert graph.newest("weights", "online") == result["steps"] == 250
    assert graph.newest("weights", "demonstrations") == shown + result["intervention_steps"]
    assert (result["updates"], result["episodes"], result["checkpoint"]) == (520, 2, 250)
    acted_with = [
        event.value for event in EventAccumulator(str(run / "tensorboard")).Reload().Scalars("episode/policy_updates")
    ]
    assert acted_with == sorted(set(acted_with))
    assert acted_with[-1] > acted_with[0] == 20
    assert episodes[-1].record["wrist.depth"].shape == (len(episodes[-1]) + 1, 128, 128)


def test_ctrl_c_saves_and_the_same_command_resumes(run):
    words = ("steps:=160", "episodes:=1")
    with Launch(run, *words) as graph:
        graph.listen().wait_for(lambda: (graph.newest("weights", "updates") or 0) > 140)
        graph.press_ctrl_c()
        assert graph.finish() == 130
        assert "Traceback" not in graph.output
    assert 60 < int(RunFolder(run).checkpoint().stem) < 160
    kept = {path: path.read_bytes() for path in RunFolder(run).episodes()}
    with Launch(run, *words) as graph:
        assert graph.finish() == 0, graph.output
    assert "steps: 160\n" in graph.output
    assert "updates: 340\n" in graph.output
    assert all(path.read_bytes() == content for path, content in kept.items())


@pytest.mark.parametrize("victim", ["learner", "simulator"])
def test_a_killed_node_stops_the_rest_and_loses_no_episode(run, victim):
    before = stored(run)
    with Launch(run, "steps:=5000") as graph:
        graph.wait_for(lambda: stored(run) > before)
        os.kill(graph.nodes()[victim], signal.SIGKILL)
        assert graph.finish() not in (0, 130)
    assert f"node {victim} was killed by SIGKILL" in graph.output
    assert len(episodes_of(run)) > before


def test_a_run_in_use_is_refused_but_deploys_and_a_killed_launcher_takes_its_nodes_along(run):
    before = stored(run)
    (alias := run.with_name("alias")).symlink_to(run)
    with Launch(run, "steps:=5000") as training:
        training.wait_for(lambda: "steps " in training.output)
        with Launch(alias) as second:
            assert second.finish() == 1
            assert "another rohil is using this run" in second.output
        with Launch(alias, "mode:=deploy", "episodes:=1") as deployed:
            assert deployed.finish() == 0, deployed.output
        assert "episodes: 1\n" in deployed.output
        assert training.process.poll() is None
        training.wait_for(lambda: stored(run) > before)
        training.process.kill()
        assert training.finish() not in (0, 130)
    assert len(episodes_of(run)) > before


@pytest.mark.skipif(not shutil.which("ros2"), reason="ros2 is not on PATH; ROS's pip wheels have no `ros2 launch`")
def test_ros2_launch_starts_the_same_graph(run, tmp_path):
    workspace = Path(__file__).parents[2] / "ros2_ws"
    build = ["colcon", "build", "--base-paths", workspace, "--cmake-args", "-DBUILD_TESTING=OFF"]
    subprocess.run(build, cwd=tmp_path, check=True)
    launcher = [
        "bash",
        "-c",
        f'. {tmp_path}/install/local_setup.bash && exec ros2 launch rohil hil.launch.py "$@"',
        "-",
    ]
    with Launch(run, "steps:=120", "episodes:=1", launcher=launcher) as graph:
        assert graph.finish() == 0, graph.output
    assert "updates: 260" in graph.output
    assert "[ERROR]" not in graph.output
    with Launch(run, "step:=1", launcher=launcher) as graph:
        assert graph.finish() != 0
    assert "did you mean steps?" in graph.output
    before = stored(run)
    with Launch(run, "steps:=5000", launcher=launcher) as graph:
        graph.wait_for(lambda: stored(run) > before)
        os.kill(graph.nodes()["learner"], signal.SIGKILL)
        assert graph.finish() != 0
    assert "node learner" in graph.output
    with Launch(run, "steps:=5000", launcher=launcher) as graph:
        graph.wait_for(lambda: "] steps " in graph.output)
        graph.press_ctrl_c()
        graph.finish()
    assert "Traceback" not in graph.output
    assert "[ERROR]" not in graph.output


def test_a_stopped_node_can_end_with_the_zero_that_ros2_launch_expects(tmp_path):
    graph = json.loads(rohil("serve", "--graph").stdout)
    (command,) = graph["commands"].values()
    environment = graph["environment"] | {"ROHIL_STOPPED_STATUS": "0"}
    with Launch(tmp_path / "node", environment=environment, launcher=command, names_run=False) as node:
        node.wait_for(lambda: "action: /rohil/finetune" in node.output)
        node.press_ctrl_c()
        assert node.finish() == 0, node.output
