"""Every command that the manual or the help shows is parsed, and those that need only a taught run are run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
from typer.main import get_command

from rigs.cli import invoke
from rigs.docs import ROOT, blocks
from rohil.arguments import Arguments, Linked, parse_launch_words
from rohil.cli import app
from rohil.skills.plan import SkillArguments

LAUNCHES = {"hil": "hil", "learner": "learner", "skills": "skills serve", "finetune": "serve"}
LAUNCH_ARGUMENTS = {"hil": Arguments, "learner": Linked, "serve": SkillArguments}
SHORTER = {"eval": ["--episodes", 1], "finetune": ["--updates", 5]}


def words_of(line):
    line = re.sub(r"^ros2 launch rohil (\w+)\.launch\.py", lambda found: f"rohil {LAUNCHES[found[1]]}", line)
    return [word for word in shlex.split(line.replace("ADDRESS", "192.0.2.1"), comments=True)[1:] if word != "..."]


def commands_in(page):
    lines = (line for block in blocks(page, "sh") for line in block.replace("\\\n", " ").splitlines())
    return [words_of(line) for line in lines if line.startswith(("rohil ", "ros2 launch rohil "))]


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
    root, pages = get_command(app), ["../README.md", *(page.name for page in (ROOT / "docs").glob("*.md"))]
    shown = [*examples_of(root), *(words for page in pages for words in commands_in(page))]
    assert len(shown) > 100
    for words in shown:
        parse(root, words)
    with pytest.raises(Exception, match="--episode"):
        parse(root, ["eval", "runs/usb", "--episode", "3"])


@pytest.mark.parametrize(
    ("page", "count", "made"), [("harden.md", 3, "usb.html"), ("data.md", 5, "runs/copy/checkpoints")]
)
def test_a_page_opens_with_commands_that_work_on_a_taught_run(page, count, made, trained, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(trained, "runs/usb")
    for words in commands_in(page)[:count]:
        invoke(*words, *SHORTER.get(words[0], []))
    assert Path(made).exists()
