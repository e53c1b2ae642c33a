import os
import re
import signal

import pytest

from rigs.cli import ROHIL, new_run
from rigs.computers import two_computers
from rigs.graph import Launch, episodes_of
from rohil.graph import describe
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import read_arrays
from rohil_workcell.errors import InputError


def learner_on(computer, peer, folder):
    launcher = (*computer.enter, "env", "-C", folder.parent, *ROHIL, "learner")
    return Launch(folder, f"address:={computer.address}", f"peer:={peer.address}", launcher=launcher, names_run=False)


def test_a_cut_cable_and_a_killed_learner_lose_and_double_nothing(tmp_path):
    run = new_run(tmp_path / "run")
    with two_computers() as (robot, other):
        words = ["learner:=remote", f"address:={robot.address}", f"peer:={other.address}", "realtime:=true"]
        with (
            learner_on(other, robot, tmp_path / "first") as first,
            Launch(run, *words, "steps:=150", "episodes:=1", launcher=(*robot.enter, *ROHIL, "hil")) as launch,
        ):
            launch.wait_for(lambda: RunFolder(run).learner.exists())
            listening = [line.split()[3] for line in robot.run("ss -Hlnu").splitlines()]
            assert {each.partition(":")[0] for each in listening} == {"127.0.0.1", robot.address}
            outward = [line for line in robot.run("ss -Hlnup").splitlines() if robot.address in line]
            assert {int(re.search(r"pid=(\d+)", line)[1]) for line in outward} == {launch.nodes()["courier"]}

            other.plug(False)
            before = len(RunFolder(run).recorded())
            launch.wait_for(lambda: "silent" in launch.output and len(RunFolder(run).recorded()) > before)
            os.killpg(first.process.pid, signal.SIGKILL)
            other.plug(True)
            with learner_on(other, robot, tmp_path / "second"):
                assert launch.finish() == 0, launch.output
    assert "the learner was restarted" in launch.output
    episodes = episodes_of(run)
    online = sum(episode.valid.sum() for episode in episodes if not episode.demonstration)
    assert f"the learner holds {len(episodes)} episodes, with {online} online steps" in launch.output
    assert read_arrays(RunFolder(run).learner, "learner")["updates"] == 20 + 2 * 150
    assert RunFolder(run).checkpoint().stem == "00000150"


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("learner:=remote", "address is missing"),
        ("learner:=remote address:=0.0.0.0 peer:=192.0.2.2", "it must be one computer's"),
        ("learner:=remote address:=192.0.2.77 peer:=192.0.2.2", "not this computer's"),
        ("learner:=remote address:=127.0.0.1 peer:=127.0.0.1 keystore:=nowhere", "has no enclave"),
        ("peer:=192.0.2.2", "for a remote learner"),
    ],
)
def test_leaving_loopback_takes_both_addresses(words, cause, tmp_path):
    with pytest.raises(InputError, match=cause):
        describe([f"run:={tmp_path}/run", *words.split()])
    assert not (tmp_path / "run").exists()
