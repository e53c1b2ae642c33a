"""The console, in Chromium, on one simulated graph whose only operator it is."""

import os
import re
import shutil
import signal
import socket
from contextlib import contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import pytest
from playwright.sync_api import expect

from rigs.browser import chromium
from rigs.cli import usb_task
from rigs.graph import Launch, episodes_of
from rohil.relighting import Relighting, relight
from rohil.runs import Run
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_workcell.files import write_yaml
from rohil_workcell.safety import STOPPED

MARKUP = "<img src=x onerror=alert(1)><b>turn</b> the part"
KEEP_SOCKET = "WebSocket = class extends WebSocket { constructor(url) { super(url); window.socket = this; } }"
HANDSHAKE = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "A" * 22 + "==",
}

expect.set_options(timeout=30_000)


def address_of(graph):
    return graph.wait_for(lambda: re.search(r"console: (http\S+)\n", graph.output))[1]


def status_of(address, path, method="GET", **headers):
    connection = HTTPConnection(urlsplit(address).netloc)
    connection.request(method, path, headers=headers)
    return connection.getresponse().status


@contextmanager
def stuck(graph, node):
    pid = graph.nodes()[node]
    os.kill(pid, signal.SIGSTOP)
    yield
    os.kill(pid, signal.SIGCONT)


class Desk:
    def __init__(self, graph, page):
        self.graph, self.page, self.keys = graph, page, page.keyboard
        self.complaints, self.requests = [], []
        page.on("pageerror", lambda error: self.complaints.append(error))
        page.on("request", lambda request: self.requests.append(request.url))
        page.add_init_script(KEEP_SOCKET)
        self.address = address_of(graph)
        page.goto(self.address)

    @property
    def who(self):
        return self.page.get_attribute("#banner", "data-who")

    @property
    def position(self):
        return np.array(self.graph.newest("arm", "position"))

    def sees(self, who):
        self.page.wait_for_selector(f"#banner[data-who={who}]")

    def go(self):
        """Press Enter whenever asked, until the policy acts."""
        self.graph.wait_for(lambda: self.keys.press("Enter", delay=150) or self.who == "policy")

    def steer(self):
        """Returns with the tool moving towards the farther side of the box."""
        self.go()
        self.keys.down(key := "a" if self.position[1] > 0 else "d")
        self.sees("operator")
        return key

    def end_episode(self, key):
        """Returns it as stored."""
        before = len(RunFolder(self.graph.run).recorded())
        self.keys.press(key)
        self.graph.wait_for(lambda: self.who != "policy")  # Or `go` would take the old banner for the next episode's.
        return Episode.read(self.graph.wait_for(lambda: RunFolder(self.graph.run).recorded()[before:])[0])

    def pass_ticks(self, count):
        """Of the simulator, which a busy machine slows."""
        states = self.graph.heard["arm"]
        until = len(states) + count
        self.graph.wait_for(lambda: len(states) >= until)

    def assert_holds(self):
        self.graph.wait_for(lambda: not self.graph.newest("command", "has_target") or self.who == "stopped", 2)
        self.pass_ticks(30)
        held = self.position
        self.pass_ticks(30)
        assert np.linalg.norm(self.position - held) < 0.001


@pytest.fixture(scope="module")
def desk(trained, tmp_path_factory):
    run = shutil.copytree(trained, tmp_path_factory.mktemp("console") / "run")
    reset, reward = {"steps": [{"wait_for_person": MARKUP}], "max_force_n": 30}, {"source": "button"}
    write_yaml(run / "task.yaml", usb_task(demonstrations=2, episode_steps=1000, reset=reset, reward=reward))
    with Launch(run, "teleop:=console", "steps:=5000") as graph, chromium() as browser:
        relight(Run.open(run), Relighting(relighter="jitter"), None, lambda *_: None)
        desk = Desk(graph.listen(), browser.new_page(viewport={"width": 1280, "height": 760}))
        desk.sees("wait")
        yield desk
        assert not desk.complaints
        assert all(url.startswith((desk.address, "data:")) for url in desk.requests)
        assert "Traceback" not in graph.output


def test_a_request_without_the_token_or_from_another_origin_is_refused(desk):
    address = desk.address
    own, port = urlsplit(address).path, urlsplit(address).port
    assert status_of(address, own) == status_of(address, own, Host="localhost:9000") == 200
    assert status_of(address, f"{own}api/live", Origin=f"http://127.0.0.1:{port}", **HANDSHAKE) == 101
    for path in ("/", "/static/console.js", "/api/episodes", f"{own[:-2]}/", "/%C3%A9/"):
        assert status_of(address, path) == 403
    assert status_of(address, "/api/live", **HANDSHAKE) == status_of(address, "/api/stop", "POST") == 403
    for origin in ("http://other.example", f"http://127.0.0.1:{port + 1}", "null"):
        assert status_of(address, f"{own}api/live", Origin=origin, **HANDSHAKE) == 403
        assert status_of(address, f"{own}api/stop", "POST", Origin=origin) == 403
    assert status_of(address, own, Host=f"other.example:{port}") == 403
    assert desk.who == "wait"


def test_markup_in_a_description_stays_text(desk):
    desk.graph.wait_for(
        lambda: "stand clear" not in desk.page.inner_text("#why") or desk.keys.press("Enter", delay=400)
    )
    expect(desk.page.locator("#why")).to_contain_text(MARKUP)
    assert desk.page.locator("#banner img, #banner b").count() == 0


def test_it_shows_live_frames_curves_and_every_node(desk):
    def picture():
        pixels = "canvas => [...canvas.getContext('2d').getImageData(0, 0, 128, 128).data].join()"
        return np.array(desk.page.locator("canvas").evaluate(pixels).split(","), int).reshape(128, 128, 4)[..., :3]

    first = picture()
    desk.graph.wait_for(lambda: (picture() != first).any())
    recorded = episodes_of(desk.graph.run)[0].observations["wrist"][0]
    assert first.mean(axis=(0, 1)) == pytest.approx(recorded.mean(axis=(0, 1)), abs=12)
    expect(desk.page.locator("#health tr.good th")).to_have_text(["simulator", "learner", "actor", "console"])
    expect(desk.page.locator("#totals")).to_contain_text("2 demonstrations · 60 steps")
    expect(desk.page.locator("#force")).to_contain_text("trips at 40 N")
    expect(desk.page.locator(".caution")).to_contain_text("no substitute")


def test_the_keyboard_intervenes_and_marks_a_success(desk):
    key, start = desk.steer(), desk.position
    # The operator faces the robot, so left is towards −y.
    desk.graph.wait_for(lambda: (desk.position - start)[1] * (-1 if key == "a" else 1) > 0.004)
    desk.keys.up(key)
    desk.sees("policy")
    episode = desk.end_episode("y")
    assert episode.succeeded
    assert 0 < episode.operator.sum() < len(episode)
    assert abs(episode.action[episode.operator, 1]).max() == pytest.approx(0.4, abs=0.02)
    expect(desk.page.locator("#totals")).to_contain_text(f"{60 + len(episode)} steps")


@pytest.mark.parametrize(
    "loss",
    [
        "dispatchEvent(new Event('blur'))",
        "Object.defineProperty(document, 'hidden', {value: true, configurable: true});"
        "document.dispatchEvent(new Event('visibilitychange'))",
        "socket.close()",
        "socket.send = () => {}",
    ],
    ids=["blur", "hidden tab", "dropped link", "silence"],
)
def test_steering_stops_and_the_policy_waits_when_the_keyboard_is_lost(desk, loss):
    key = desk.steer()
    desk.page.evaluate(f"() => {{ {loss} }}")
    desk.graph.wait_for(lambda: desk.graph.newest("cue", "role") == "wait", 2)
    desk.assert_holds()
    desk.keys.up(key)
    desk.page.reload()
    desk.sees("wait")


def test_stop_passes_a_stuck_actor_and_stands_until_recovered(desk):
    desk.go()
    with stuck(desk.graph, "actor"):
        desk.page.click("#stop")
        desk.sees("stopped")
        assert desk.graph.wait_for(lambda: desk.graph.newest("arm", "fault")) == STOPPED
    desk.graph.wait_for(lambda: desk.graph.newest("cue", "role") == "wait")
    desk.keys.down("q")
    for _ in range(3):
        desk.keys.press("Enter", delay=150)
    desk.keys.up("q")
    desk.page.wait_for_timeout(1100)
    desk.keys.type("clip it\n", delay=40)
    desk.assert_holds()
    assert desk.who == "stopped"
    desk.graph.wait_for(
        lambda: desk.page.wait_for_timeout(400) or desk.keys.press("c", delay=800) or desk.who != "stopped"
    )
    desk.graph.wait_for(lambda: not desk.graph.newest("arm", "fault"))
    desk.keys.type("pick it up\n", delay=40)
    desk.assert_holds()
    assert desk.who == "wait"


def test_an_episode_replays_with_its_twins_and_excluding_it_empties_it_from_the_learner(desk):
    page, graph, folder = desk.page, desk.graph, RunFolder(desk.graph.run)
    path = folder.recorded()[2]
    content, episode = path.read_bytes(), Episode.read(path)
    page.click("nav >> text=Episodes")
    page.click("#episode-2")
    expect(page.locator("#films figcaption")).to_have_text(["wrist, recorded", *(f"light {n}" for n in (1, 2, 3, 4))])
    first = page.locator("#films img").first.get_attribute("src")
    page.click("#play")
    expect(page.locator("#films img").first).not_to_have_attribute("src", first)
    page.click("#label-failure" if episode.succeeded else "#label-success")
    expect(page.locator("#episode-2")).to_contain_text("relabelled")
    assert Episode.read(path).succeeded != episode.succeeded
    page.click("#exclude")
    expect(page.locator("#episode-2")).to_contain_text("excluded")
    page.click("nav >> text=Live")
    desk.go()
    assert desk.end_episode("r").truncated[-1]
    kept = sum(each.valid.sum() for each in episodes_of(graph.run) if not each.demonstration)
    graph.wait_for(lambda: graph.newest("weights", "online") == kept)
    assert path not in folder.episodes()
    assert path.read_bytes() == content


def test_the_consoles_death_ends_the_launch_and_the_page_says_so(desk):
    before = len(episodes_of(desk.graph.run))
    os.kill(desk.graph.nodes()["console"], signal.SIGKILL)
    desk.sees("unlinked")
    assert desk.graph.finish() == 1
    assert "node console was killed" in desk.graph.output
    assert len(episodes_of(desk.graph.run)) == before


def test_an_unattended_run_starts_though_the_port_is_taken_and_stays_stopped(trained, tmp_path):
    run = shutil.copytree(trained, tmp_path / "run")
    with (
        socket.create_server(("127.0.0.1", 0)) as taken,
        Launch(run, "mode:=deploy", f"console_port:={taken.getsockname()[1]}") as graph,
    ):
        address = address_of(graph.listen())
        graph.wait_for(lambda: graph.newest("cue", "role") == "watch")
        assert status_of(address, f"{urlsplit(address).path}api/stop", "POST") == 200
        graph.wait_for(lambda: graph.newest("cue", "text") == STOPPED)
        since = graph.newest("cue", "stamp")
        graph.wait_for(lambda: graph.newest("cue", "stamp") > since + 1)
        assert {arm["fault"] for arm in graph.heard["arm"] if arm["stamp"] > since} == {STOPPED}
        assert "taking a free one" in graph.output
