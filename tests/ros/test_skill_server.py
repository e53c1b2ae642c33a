"""One simulated skill server over real DDS, with its console in Chromium; and one skill on the real arm's node."""

import math
import re
from contextlib import closing, suppress

import numpy as np
import pytest
from playwright.sync_api import expect

from rigs.browser import chromium
from rigs.cli import ROHIL
from rigs.graph import DOMAIN, Launch, screen, wait_for
from rigs.panda import TOOL, PandaRig
from rigs.skills import TAUGHT_RUN, Client, add_damaged, add_drifter
from rohil.policy import load_policy
from rohil_policies.skills.space import SkillSpace
from rohil_policies.skills.storage import load_network
from rohil_workcell.pose import Pose

MARKUP = "<img src=x onerror=alert(1)><b>lift</b> the hand"
LONG = ("pick", "place", "screw") * 2


def launched(log, *words, environment=None):
    """`Launch` adds a run:=, which `rohil skills` does not take."""
    script = 'command=("$@"); unset "command[-1]"; exec "${command[@]}"'
    return Launch(
        log, launcher=["bash", "-c", script, "-", *ROHIL, "skills", *map(str, words)], environment=environment
    )


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    space = SkillSpace(tmp_path_factory.mktemp("space"))
    add_drifter(space, "drift", MARKUP, LONG)
    add_damaged(space, "broken")
    return space


@pytest.fixture(scope="module")
def server(space, tmp_path_factory):
    with launched(tmp_path_factory.mktemp("server") / "log", "serve", f"space:={space.folder}") as graph:
        yield graph.listen()


@pytest.fixture(scope="module")
def client(server):
    with closing(Client(DOMAIN)) as client:
        server.wait_for(lambda: server.output.count("action: ") == 2 and "services: " in server.output)
        yield client


def test_it_finds_lists_and_acts(client, space):
    found = client("call", "find", text="put the nut on the bolt, after you have picked it up")
    assert [skill["kind"] for skill in found["skills"]] == ["pick", "place"]
    assert all(0 < score <= 1 for score in found["scores"])
    assert client("call", "find", text="what is the weather like") == {
        "error": "",
        "skills": [],
        "scores": [],
        "whole": [],
    }
    listed = client("call", "list")
    assert {"nut_pick", "drift"} < {skill["name"] for skill in listed["skills"]}
    assert ["(broken) is damaged" in problem for problem in listed["damaged"]] == [True]
    observation = np.linspace(-1, 1, 28)
    expected = load_network(space.folder_of(space.get("nut_pick"))).act(observation)
    assert client("call", "act", skill="nut_pick", observation=list(observation))["action"] == pytest.approx(expected)


def test_a_taught_run_is_added_while_it_serves(client):
    added = client("call", "add", run=str(TAUGHT_RUN), description="Plug in the USB connector.", name="usb")
    assert added["skill"]["kind"] == "taught", added
    assert client("call", "find", text="please plug the usb connector in")["whole"] == [added["skill"]]
    expected = load_policy(TAUGHT_RUN)({"state": np.zeros(19, np.float32), "wrist": np.zeros((64, 64, 3), np.uint8)})
    assert client("call", "act", skill="usb", observation=[0.0] * 19, views=[64])["action"] == pytest.approx(expected)
    assert "takes wrist (64 × 64)" in client("call", "act", skill="usb", observation=[0.0] * 19, views=[32])["error"]
    assert "launch with skill:=usb" in client.pursue("execute", text="usb")["error"]


def test_bad_input_is_refused_and_the_arm_stays_still(server, client):
    for name, fields, cause in [
        ("find", {"text": " "}, "empty"),
        ("find", {"text": "pick " * 100_000}, "the limit is 1,000"),
        ("act", {"skill": "nut_pick", "observation": [0.0] * 27}, "27 numbers, and the skill takes 28"),
        ("act", {"skill": "nut_pick", "observation": [float("nan")] * 28}, "finite"),
        ("act", {"skill": "nut_pik"}, "did you mean nut_pick?"),
        ("act", {"skill": "broken", "observation": [0.0] * 28}, "damaged"),
        ("add", {"run": "nowhere", "description": "x"}, "not a run folder"),
    ]:
        assert cause in client("call", name, **fields)["error"]
    for fields, cause in [
        ({"text": ""}, "empty"),
        ({"text": "pick " * 100_000}, "at most 1000 characters"),
        ({"text": "do not pick up the nut"}, "no skill fits"),
        ({"text": "pick up the peg and put it in the hole, then pick up the nut"}, "no one skill does all"),
        ({"text": "broken"}, "damaged"),
        ({"text": "nut_pick", "kit": "m13"}, "valid: m16"),
        ({"text": "nut_place", "in_place": True}, "place needs a nut"),
        ({"text": "peg_pick", "in_place": True}, "has only nut, bolt"),
    ]:
        ending = client.pursue("execute", **fields)
        assert (ending["end"], cause in ending["error"]) == ("aborted", True), ending
    assert not any(command["has_target"] for command in server.heard["command"])
    assert all(arm["fault"] for arm in server.heard["arm"])


def test_skills_follow_each_other_on_one_bench(client):
    picked = client.pursue("execute", text="grab the peg", seed=1)
    assert (picked["end"], picked["report"]["skill"]) == ("succeeded", "peg_pick"), picked
    assert "needs an empty hand" in client.pursue("execute", text="peg_pick", in_place=True)["error"]
    for name in ("peg_place", "peg_insert"):
        assert client.pursue("execute", text=name, in_place=True)["end"] == "succeeded"


def test_one_skill_runs_at_a_time_and_cancelling_holds_the_arm(server, client):
    assert client("send", "execute", text="drift")
    feedback = client("progress", "execute", beyond=3)[-1]
    assert (feedback["stage"], feedback["total"] > 300) == ("drift (m16)", True)
    assert not client("send", "execute", text="nut_pick")
    assert client("cancel", "execute")["end"] == "canceled"
    server.wait_for(lambda: not server.newest("command", "has_target"), 5)


def test_queries_and_skills_go_on_during_learning_which_can_be_cancelled(client, space):
    before = space.skills()
    assert "cannot be a source" in client.pursue("learn", text="plug in the usb connector")["error"]
    assert client("send", "learn", text="pick up the peg", kit="square")
    assert client("progress", "learn", beyond=-1)
    assert client("call", "find", text="pick up the nut")["whole"][0]["name"] == "nut_pick"
    assert client.pursue("execute", text="nut_pick")["end"] == "succeeded"
    assert client("cancel", "learn")["end"] == "canceled"
    assert space.skills() == before


def test_the_console_finds_runs_and_learns_and_shows_markup_as_text(server, client):
    with chromium() as browser:
        page, complaints = browser.new_page(), []
        page.set_default_timeout(30_000)
        page.on("pageerror", lambda error: complaints.append(error))
        page.goto(re.search(r"console: (http\S+)\n", server.output)[1] + "#skills")

        def find(text):
            page.fill("#command", text)
            page.press("#command", "Enter")
            page.wait_for_selector("#found")

        page.click("#stored tr:has-text('drift')")
        page.wait_for_selector("#found")
        assert MARKUP in page.inner_text("#stored")
        assert page.locator("#skills-page img, #skills-page b").count() == 0
        page.click("#run")
        page.wait_for_selector("#banner[data-who=policy]")
        page.keyboard.press("Space")
        page.wait_for_selector("#run-goal :text('paused')")
        page.click("#run-goal button")
        page.wait_for_selector("#run-goal[data-state=canceled]")

        find("make me a coffee")
        expect(page.locator("#verdict")).to_contain_text("No skill fits")
        expect(page.locator("#run")).to_be_hidden()
        find("screw the nut down, but first pick it up and put it on the bolt")
        assert page.locator("#found th").all_inner_texts() == ["nut_pick", "nut_place", "nut_screw"]
        find("pick up the nut")
        page.select_option("#kit", "m12")
        page.click("#learn")
        page.wait_for_selector("#learn-goal :text(' of ')")
        page.click("#learn-goal button")
        page.wait_for_selector("#learn-goal[data-state=canceled]")

        find("lift the peg")
        page.evaluate("crypto.getRandomValues = (values) => values")  # One start, which the skill is known to manage.
        page.click("#run")
        page.wait_for_selector("#run-goal[data-state=succeeded] :text('peg_pick succeeded')")
    assert complaints == []


def test_ctrl_c_ends_the_server_and_its_goal(server, client):
    assert client("send", "execute", text="drift")
    client("progress", "execute")
    server.press_ctrl_c()
    assert client("result", "execute")["error"] == "the server was stopped"
    assert server.finish() == 130
    assert "Traceback" not in server.output


def test_on_the_robot_objects_are_touched_and_the_first_run_waits_for_go_and_is_slow(tmp_path):
    (bench := tmp_path / "bench.yaml").write_text("task_frame: {position_m: [0.5, 0, 0]}")
    with PandaRig(width_m=0.08) as robot, screen() as desk:
        real = ("--robot", "real", "--robot-ip", robot.address, "--bench", bench, "--teleop", "keyboard")
        environment = desk.environment | {"XDG_STATE_HOME": str(tmp_path)}
        with launched(tmp_path / "log", "run", "nut_pick", *real, environment=environment) as graph:

            def answered(asked):
                """A second Enter that comes too soon would answer the next question."""
                desk.keys("key", "Return")
                with suppress(AssertionError):
                    return wait_for(lambda: asked not in graph.newest("cue", "text"), 3)

            def enter_when(asked, position):
                graph.wait_for(lambda: asked in (graph.newest("cue", "text") or ""))
                graph.wait_for(lambda: math.dist(graph.newest("arm", "position") or (0, 0, 0), position) < 0.002)
                assert not robot.in_control()
                graph.wait_for(lambda: answered(asked))

            graph.listen()
            for asked, position in [
                ("of bolt", (0.45, 0.05, 0.04)),
                ("of nut", (0.55, -0.05, 0.013)),
                ("above", (0.5, 0, 0.1)),
            ]:
                robot.guide(Pose(np.array(position), TOOL.rotation))
                enter_when(asked, position)
            enter_when("a first run at 1/4 speed: stand clear", position)
            graph.wait_for(lambda: robot.tool_pose().position[0] > 0.515 and robot.tool_pose().position[1] < -0.015)
            graph.wait_for(lambda: desk.keys("key", "n", "sleep", "0.3") or graph.process.poll() is not None)
            assert graph.finish() == 0, graph.output
    began = next(command["stamp"] for command in graph.heard["command"] if command["has_target"])
    moving = [arm for arm in graph.heard["arm"] if arm["stamp"] > began + 0.5]
    assert max(math.dist(arm["position"], (0.5, 0, 0.1)) / (arm["stamp"] - began) for arm in moving) < 0.03
    assert "success rate: 0.0\n" in graph.output
