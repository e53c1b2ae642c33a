"""`rohil skills`, in this process so that the language model is loaded once."""

import json
import re
import shutil

import pytest
from typer.testing import CliRunner

from rigs.docs import blocks, commands_in, read
from rigs.skills import TAUGHT_RUN, add_damaged, add_drifter
from rigs.stored_runs import evaluated
from rohil.cli import app
from rohil.skills.choosing import skill_to_run
from rohil.skills.searching import searcher
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.errors import InputError


@pytest.fixture
def space(tmp_path):
    return SkillSpace(tmp_path / "space")


@pytest.fixture
def skills(space):
    def command(*words):
        words = ["skills", *map(str, words), "--space", str(space.folder), "--json"]
        return json.loads(CliRunner().invoke(app, words, catch_exceptions=False).stdout)

    return command


def test_a_command_is_found_and_run(skills):
    found = skills("find", "screw the nut onto the bolt after picking it up")["skills"]
    assert [(skill["kind"], skill["id"] > 0, skill["score"] > 0) for skill in found] == [
        (kind, True, True) for kind in ("pick", "place", "screw")
    ]
    assert skills("find", "sing a song")["skills"] == []
    result = skills("run", "grasp the nut", "--episodes", 3, "--seed", 1, "--noisy")
    assert (result["skill"], result["success_rate"], result["episodes"], result["steps"] > 0) == (
        "nut_pick",
        1,
        3,
        True,
    )


def test_a_taught_run_is_copied_run_by_name_and_removed(skills, space, tmp_path):
    run = shutil.copytree(TAUGHT_RUN, tmp_path / "run")
    evaluated(run, 9)
    evaluated(run, 0, shift=1)
    added = skills("add", run, "Plug in the connector.", "--name", "usb")
    assert (added["success_rate"], added["episodes"]) == (0.9, 10)
    shutil.rmtree(run)
    assert skills("run", "usb", "--episodes", 1)["steps"] > 0
    assert space.damaged() == {}
    skills("remove", added["id"])
    assert "usb" not in [skill["name"] for skill in skills("list")["skills"]]


def test_the_manuals_commands_find_add_and_run_skills(skills, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(TAUGHT_RUN, "runs/usb")
    find, pick = commands_in("skills.md")[0], commands_in("../README.md#quick-start")[-1]
    add, plug = commands_in("skills.md#add-a-taught-policy")
    assert [skill["name"] for skill in skills(*find[1:])["skills"]] == ["nut_pick", "nut_place", "nut_screw"]
    skills(*add[1:])
    assert [skills(*run[1:], "--episodes", 1)["skill"] for run in (pick, plug)] == ["nut_pick", "usb"]


def test_each_command_in_the_manuals_table_gives_its_steps(skills):
    rows = re.findall(r"\. \| (.+) \| (.+) \|", read("skills.md#what-you-can-ask"))
    assert len(rows) == 5
    for command, steps in rows:
        assert [skill["kind"] for skill in skills("find", command)["skills"]] == steps.split(", ")


def test_the_manuals_python_finds_skills(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    exec(*blocks("reference.md#find-skills", "python"), {})
    assert capsys.readouterr().out.split()[::2] == ["nut_pick", "nut_place", "nut_screw"]


def test_words_mean_the_usual_kit_unless_another_is_asked_for(space):
    add_drifter(space, "small_pick", "Pick up the nut, please.", kit="m12")
    chosen = [skill_to_run(space, searcher(space), "lift the nut", kit).name for kit in (None, "M12", "m20")]
    assert chosen == ["nut_pick", "small_pick", "nut_pick"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["run", ""], "the command is empty"),
        (["run", "water the plants"], "no skill fits"),
        (["run", "999"], "unknown skill"),
        (["run", "broken"], "damaged"),
        (["run", "nut_pick", "--episodes", 0], "episodes is 0"),
        (["run", "nut_pick", "--robot", "real"], "robot_ip is missing"),
        (["run", "nut_pick", "--robot", "real", "--robot-ip", "127.0.0.1"], "bench is missing"),
        (["run", "nut_pick", "--robot", "real", "--teleop", "none"], "needs a person"),
        (["learn", "insert the peg into the hole, then pick up the nut"], "one scene"),
        (["learn", "pick up the nut", "--kit", "square"], "valid: m16"),
        (["learn", "pick up the nut", "--name", "No Name"], "lower-case"),
    ],
)
def test_a_mistake_is_named(skills, space, words, cause):
    add_damaged(space, "broken")
    with pytest.raises(InputError, match=cause):
        skills(*words)
