"""The simulated graph, with a person at the keyboard."""

import pytest

from rigs.cli import new_run, usb_task
from rigs.graph import Launch, episodes_of, screen


def test_the_keyboard_drives_the_simulator_in_real_time(tmp_path):
    run = new_run(tmp_path / "run", usb_task(demonstrations=1, episode_steps=1000))
    with screen() as desk, Launch(run, "teleop:=keyboard", "mode:=record", environment=desk.environment) as graph:
        graph.listen().wait_for(lambda: graph.newest("cue", "role") == "wait")
        graph.wait_for(
            lambda: desk.keys("key", "Return", "sleep", "0.3") or graph.newest("cue", "role") == "demonstrate"
        )
        start = graph.wait_for(lambda: graph.newest("arm", "position"))
        desk.keys("keydown", "w")
        # The operator faces the robot, so forward is towards its base.
        graph.wait_for(lambda: graph.newest("arm", "position")[0] < start[0] - 0.01)
        desk.keys("keyup", "w", "key", "y")
        assert graph.finish() == 0, graph.output
    (episode,) = episodes_of(run)
    assert episode.succeeded
    assert episode.action[:, 0].min() == pytest.approx(-0.4, abs=0.01)
