"""Every command that the manual or the help shows is parsed, and the quick ones are run.

The manual's commands for data and skills are run beside the other tests of those.
"""

import re
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from rigs.cli import invoke
from rigs.docs import PAGES, blocks, commands_in, words_of
from rohil.arguments import Arguments, Linked, parse_launch_words
from rohil.cli import app
from rohil.skills.plan import SkillArguments

LAUNCH_ARGUMENTS = {"hil": Arguments, "learner": Linked, "serve": SkillArguments}
SHORTER = {"eval": ["--episodes", 1], "finetune": ["--updates", 5]}


def examples_of(command):
    yield from map(words_of, re.findall(r"Example: (.*)", command.help or ""))
    for inner in getattr(command, "commands", {}).values():
        yield from examples_of(inner)


def parse(command, words):
    while hasattr(command, "commands"):
        command, words = command.commands[words[0]], words[1:]
    if launch_words := command.make_context(command.name, list(words)).params.get("words"):
        parse_launch_words(launch_words, LAUNCH_ARGUMENTS[command.name])


def test_every_command_shown_is_one_that_rohil_takes():
    root = get_command(app)
    shown = [*examples_of(root), *(words for page in PAGES for words in commands_in(page))]
    assert len(shown) > 100
    for words in shown:
        parse(root, words)
    with pytest.raises(Exception, match="--episode"):
        parse(root, ["eval", "runs/usb", "--episode", "3"])


def test_the_guide_to_hardening_opens_with_commands_that_work_on_a_taught_run(trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained, "runs/usb")
    for words in commands_in("harden.md")[:3]:
        invoke(*words, *SHORTER.get(words[0], []))
    assert Path("usb.html").exists()


@pytest.mark.parametrize(
    ("place", "made"),
    [
        ("hardware.md#calibration", "board.pdf"),
        ("hardware.md#markers", "marker-7.pdf"),
        ("teach.md#your-own-task", "crops.png"),
    ],
)
def test_the_first_command_of_a_section_writes_its_file(place, made, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("park.yaml").write_text(*blocks("teach.md#your-own-task", "yaml"))
    invoke(*commands_in(place)[0])
    assert Path(made).stat().st_size > 0
