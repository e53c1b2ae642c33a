"""`rohil report`, read as a browser would, against figures worked out by hand."""

import base64
import io
import json
import re
import shutil
import subprocess
import sys
from html.parser import HTMLParser
from xml.etree.ElementTree import TreeBuilder, fromstring

import numpy as np
import pytest
from PIL import Image

from rigs.stored_runs import episode, evaluated, finetuned, taught
from rohil.report import curves, page
from rohil.report.page import write_report
from rohil.report.pooling import pool_runs
from rohil.report.stored import read_runs
from rohil_policies.data.run import RunFolder
from rohil_policies.relight.relighter import Relighter
from rohil_policies.relight.store import RelitFrames
from rohil_workcell.errors import InputError

NONE = "\N{EN DASH}"
SHIFTED = "lighting test, shift 0.6"


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self._builder = TreeBuilder()
        self.feed(text)
        self.root = self._builder.close()

    def handle_starttag(self, tag, attributes):
        self._builder.start(tag, dict(attributes))
        if tag in ("meta", "img"):
            self._builder.end(tag)

    def handle_endtag(self, tag):
        self._builder.end(tag)

    def handle_data(self, data):
        self._builder.data(data)

    def find(self, section, path):
        return self.root.findall(f".//section[@id='{section}']//{path}")

    def texts(self, section, path):
        return list(map(text_of, self.find(section, path)))

    def table(self, section, caption=""):
        """Its first row of headings, and then its body."""
        (table,) = (each for each in self.find(section, "table") if each.findtext("caption", "") == caption)
        return [list(map(text_of, row)) for row in (table.find("thead/tr"), *table.findall("tbody/tr"))]

    def embedded(self, section, tag):
        return [base64.b64decode(each.get("src").split(",")[1]) for each in self.find(section, tag)]


class Brighter(Relighter):
    def relight(self, episode, number, camera):
        return ([frame + 20 * light for light in range(1, 5)] for frame in episode.observations[camera])


def text_of(element):
    return " ".join("".join(element.itertext()).split())


@pytest.fixture
def report(tmp_path):
    def made(*runs):
        page.write_report(runs, tmp_path / "page.html")
        return Page((tmp_path / "page.html").read_text())

    return made


def relit_source(path, grey=100):
    folder = RunFolder(taught(path))
    file = folder.add(episode(demonstration=True, grey=grey))
    RelitFrames(folder.relit / "embedded", ["wrist"]).add(file, Brighter())
    return path


def test_the_comparison_has_a_row_for_each_method_and_pools_seeds(tmp_path, report):
    first, second = taught(tmp_path / "a", seed=1), taught(tmp_path / "b", seed=2)
    ram = taught(tmp_path / "ram", "ram_insertion", step=500, control_hz=5)
    evaluated(first, 8, shift=0.6, steps=10)
    evaluated(second, 2, of=30, shift=0.6, steps=60)
    evaluated(ram, 10, shift=0.6)
    evaluated(taught(tmp_path / "bc", recipe="bc"), 0, shift=0.6)
    evaluated(taught(tmp_path / "blind", cameras={}), 1)
    evaluated(finetuned(tmp_path / "hard", first), 9, shift=0.6)
    evaluated(finetuned(tmp_path / "jitter", first, relighter="jitter"), 5, shift=0.6)
    made = report(*sorted(tmp_path.iterdir()))
    pooled = "0.25 [0.14, 0.40] 10/40 seed 1: 0.80 of 10 seed 2: 0.07 of 30"
    assert made.table("comparison", SHIFTED) == [
        ["method", "ram_insertion", "usb_insertion"],
        ["BC", NONE, NONE, "0.00 [0.00, 0.28] 0/10", NONE],
        ["HIL-SERL", "1.00 [0.72, 1.00] 10/10", "4.00", pooled, "2.00"],
        ["Colour jitter", NONE, NONE, "0.50 [0.24, 0.76] 5/10", "2.00"],
        ["RoHIL", NONE, NONE, "0.90 [0.60, 0.98] 9/10", "2.00"],
    ]
    assert made.table("comparison", "source light")[1:] == [["HIL-SERL, blind", "0.10 [0.02, 0.40] 1/10", "2.00"]]
    by_light = made.table("lights", f"usb_insertion, {SHIFTED}")
    assert (by_light[0], by_light[-1]) == (["method", "forest", "night"], ["RoHIL", "5/5", "4/5"])


def test_runs_that_differ_in_more_than_seed_are_not_pooled(tmp_path):
    runs = [taught(tmp_path / "a"), taught(tmp_path / "b", step=200), taught(tmp_path / "c", episode_steps=50)]
    for run in runs:
        evaluated(run, 5)
    assert {pool.runs[0].name: pool.method.label for pool in pool_runs(read_runs(runs))} == {
        "a": "HIL-SERL, step 100, task episode steps 120",
        "b": "HIL-SERL, step 200, task episode steps 120",
        "c": "HIL-SERL, step 100, task episode steps 50",
    }


def test_no_trial_counts_twice_and_unlike_ones_are_kept_apart(tmp_path, report):
    run = taught(tmp_path / "run")
    evaluated(run, 0, checkpoint=50, seed=9)
    oldest_format = evaluated(run, 4, of=4)
    content = json.loads(oldest_format.read_text())
    oldest_format.write_text(json.dumps({key: content[key] for key in ("version", "robot", "checkpoint", "trials")}))
    evaluated(run, 6)
    evaluated(run, 0, of=2, lighting="test")
    evaluated(run, 9, seed=1)
    evaluated(run, 3, robot="real")
    evaluated(run, 4, robot="real")
    made = report(run, run / ".." / "run", shutil.copytree(run, tmp_path / "copy"))
    assert made.table("comparison", "source light")[1][1] == "0.75 [0.53, 0.89] 15/20"
    assert made.table("comparison", "on the robot")[1][1] == "0.35 [0.18, 0.57] 7/20"
    rows = made.table("runs", "evaluations that are not counted")[1:]
    assert {row[3]: row[4] for row in rows if row[0].startswith("run ")} == {
        "0/10": "checkpoint 100 stands for the run",
        "4/4": "the same seed as 20260101-000002-step100-seed0.json",
        "0/2": "the same seed as 20260101-000002-step100-seed0.json, though it went otherwise: "
        "was it on another bench or task?",
    }


def test_ablations_show_the_settings_that_differ_and_curves_follow_alpha_and_shift(tmp_path, report):
    source = taught(tmp_path / "source")
    variants = {"a": ({}, 9), "b": ({"seed": 1}, 7), "c": ({"retention": 1.0}, 4), "d": ({"irr": False}, 6)}
    for name, (changes, successes) in variants.items():
        evaluated(finetuned(tmp_path / name, source, **changes), successes, shift=0.6, steps=10 * successes)
    evaluated(tmp_path / "a", 10)
    evaluated(tmp_path / "a", 5, shift=1)
    runs = [tmp_path / name for name in variants]
    made = report(*runs)
    pooled = "0.80 [0.58, 0.92] 16/20 seed 0/0: 0.90 of 10 seed 0/1: 0.70 of 10"
    assert made.table("ablations", "usb_insertion") == [
        ["IRR", "α", "source light", SHIFTED],
        ["off", "0.25", NONE, NONE, "0.60 [0.31, 0.83] 6/10", "6.00"],
        ["on", "0.25", "1.00 [0.72, 1.00] 10/10", "2.00", pooled, "8.12"],
        ["on", "1", NONE, NONE, "0.40 [0.17, 0.69] 4/10", "4.00"],
    ]
    assert made.table("drift")[1] == ["a", "0", "0.400", "0.080", "0.100", "0.050"]
    assert made.texts("shift", "li") == ["● RoHIL", "● RoHIL, IRR off", "● RoHIL, α 1"]
    assert all(fromstring(svg).tag.endswith("svg") for svg in made.embedded("ablations", "img"))
    pools = pool_runs(read_runs(runs))
    (alpha,), (shift,) = curves.alpha_charts(pools), curves.shift_charts(pools)
    assert [(curve.x, [at[0].y for at in curve.points]) for curve in alpha.curves] == [([0.25, 1], [0.8, 0.4])]
    assert (shift.curves[0].x, [at[0].y for at in shift.curves[0].points]) == ([0, 0.6, 1], [1, 0.8, 0.5])


def test_a_learning_curve_has_only_the_runs_own_online_episodes(tmp_path):
    folder = RunFolder(taught(tmp_path / "run", inherited=6))
    for each in (episode(demonstration=True), episode(6), episode(4, operator_steps=2), episode(5), episode(3, False)):
        folder.add(each)
    (chart,) = curves.learning_charts(read_runs([folder.path]))
    assert chart.curves[0].x == [4, 9, 12]
    rates = [[point.y for point in at] for at in chart.curves[0].points]
    np.testing.assert_allclose(rates, [[0, 1 / 2], [1 / 2, 1 / 4], [1 / 3, 1 / 6]])


def test_frames_come_from_the_source_wherever_it_went(tmp_path, report):
    def greys(made):
        return [round(np.mean(Image.open(io.BytesIO(jpeg)))) for jpeg in made.embedded("frames", "img")]

    source = relit_source(tmp_path / "source")
    hardened = finetuned(tmp_path / "hardened", source)
    assert greys(report(hardened)) == [100, 120, 140, 160, 180] * 3
    moved = source.rename(tmp_path / "moved")
    relit_source(source, grey=30)  # Another run takes its place.
    alone = report(hardened)
    assert not greys(alone)
    assert alone.texts("left-out", "li") == [f"frames of hardened: its source is no longer at {source}; give it too"]
    together = report(hardened, moved)
    assert greys(together)[:2] == [100, 120]
    assert not together.find("left-out", "li")
    (moved / "relit/embedded/000000.safetensors").write_bytes(b"cut")
    assert "000000.safetensors: unreadable" in report(moved).texts("left-out", "li")[0]


def test_videos_put_the_source_beside_the_hardened_and_keep_to_the_size(tmp_path, report):
    source, other = relit_source(tmp_path / "source"), taught(tmp_path / "other", recipe="bc")
    hardened = finetuned(tmp_path / "hardened", source)
    evaluated(source, 1, shift=0.6, filmed=True, seed=7)
    films = [
        evaluated(run, successes, shift=0.6, filmed=True).with_suffix(".mp4")
        for run, successes in ((source, 3), (hardened, 9), (other, 2))
    ]
    assert report(other, hardened, source).embedded("videos", "video") == [film.read_bytes() for film in films]
    with films[2].open("ab") as file:
        file.truncate(page.MAX_PAGE_MB * 750_000 - 10_000)  # It would fit, but only by itself.
    made = report(other, hardened, source)
    assert made.texts("videos", "figcaption") == [f"usb_insertion, {SHIFTED}: before and after fine-tuning"]
    assert made.texts("left-out", "li") == [f"video {films[2]}: no room on the page"]
    films[2].write_text("something else")
    assert report(other).texts("left-out", "li") == [f"video {films[2]}: not an MP4 file"]


def test_names_stay_text_and_the_page_needs_nothing_else(tmp_path, report):
    name, light = '_<img src=x onerror="f()"> $\\oops{$ {{ 7 * 7 }} &amp; 光', "</th><script>f()</script>$^$"
    run = taught(tmp_path / name)
    RunFolder(run).add(episode())
    evaluated(run, 5)
    evaluated(run, 3, shift=0.5, lighting=light, lights=(light, "night"), filmed=True)
    made = report(run)
    assert made.table("runs")[1][0] == name
    assert made.texts("learning", "li") == [f"● {name}"]
    assert made.texts("shift", "figcaption") == [f"usb_insertion, lighting {light}"]
    assert made.table("lights", f"usb_insertion, lighting {light}, shift 0.5")[0] == ["method", light, "night"]
    assert not made.root.findall(".//script")
    links = [each.get(key) for each in made.root.iter() for key in ("src", "href") if key in each.attrib]
    assert {re.match("data:|#|.*", link)[0] for link in links} == {"data:", "#"}


def test_a_run_with_no_evaluation_is_told_how_to_get_one(tmp_path, report):
    run, real, resumed = taught(tmp_path / "my run"), taught(tmp_path / "real", robot="real"), taught(tmp_path / "on")
    made = report(run, real)
    assert [section.get("id") for section in made.root.iter("section")] == ["runs"]
    assert made.texts("runs", "code") == [
        f"rohil eval '{run}'",
        f"rohil hil mode:=eval run:={real} robot:=real robot_ip:=ADDRESS bench:=FILE",
    ]
    evaluated(resumed, 5, checkpoint=50)
    assert report(resumed).table("runs")[1][-1] == f"50 no evaluation of checkpoint 100 yet rohil eval {resumed}"


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: text[:50], "damaged report"),
        (lambda _: "[]", "damaged report"),
        (lambda _: "[" * 100_000, "damaged report"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "newer rohil"),
        (lambda text: text.replace('"trials"', '"trails"'), "trials is missing"),
        (lambda text: text.replace('"steps": 20', '"steps": 0'), "impossible number of steps"),
    ],
)
def test_a_damaged_report_is_named(tmp_path, report, damage, cause):
    path = evaluated(taught(tmp_path / "run"), 5)
    path.write_text(damage(path.read_text()))
    with pytest.raises(InputError, match=f"{path}: .*{cause}"):
        report(tmp_path / "run")
    assert not (tmp_path / "page.html").exists()


def test_other_bad_input_is_named(tmp_path, report):
    run = finetuned(tmp_path / "hardened", taught(tmp_path / "run"))
    with pytest.raises(InputError, match=f"{tmp_path}: not a run folder"):
        report(run, tmp_path)
    with pytest.raises(InputError, match=r"run\.yaml: --out must"):
        page.write_report([run], run / "run.yaml")
    (run / "finetune.json").write_text('{"version": 1}')
    with pytest.raises(InputError, match=r"finetune\.json: source is missing"):
        report(run)


def test_the_command_changes_no_run_and_loads_neither_torch_nor_a_simulator(tmp_path, pytestconfig):
    def contents():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "runs").rglob("*")}

    source, old = relit_source(tmp_path / "runs/source"), pytestconfig.rootpath / "tests/app/stored/v1"
    evaluated(finetuned(tmp_path / "runs/hardened", source), 9, shift=0.6)
    before, words = contents(), ["report", "runs/source", "runs/hardened", old, "--json"]
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rohil", *words], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr[-2000:]
    result, imported = json.loads(done.stdout), set(re.findall(r"\| +(\w+)", done.stderr))
    assert (result["report"], result["runs"], result["evaluations"]) == ("report.html", 3, 1)
    assert [(row["method"], row["shift"], row["success_rate"]) for row in result["comparison"]] == [("RoHIL", 0.6, 0.9)]
    assert (tmp_path / "report.html").is_file()
    assert "jinja2" in imported and not imported & {"torch", "mujoco"}
    assert contents() == before


def test_trials_on_another_bench_are_kept_apart(tmp_path):
    run = taught(tmp_path / "a")
    evaluated(run, 9, shift=0.6)
    evaluated(run, 1, shift=0.6, elsewhere="1a2b3c")
    rows = write_report([run], tmp_path / "page.html")["comparison"]
    assert {row.get("elsewhere"): row["success_rate"] for row in rows} == {None: 0.9, "1a2b3c": 0.1}
