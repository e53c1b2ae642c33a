"""Running the `rohil` command, on small tasks."""

import json
import subprocess
import sys

from typer.testing import CliRunner

from rohil.cli import app
from rohil.runs import Run, RunSettings
from rohil_policies.hil.recipes import RECIPES, Training
from rohil_workcell.bench import load_bench
from rohil_workcell.task import Task, load_task

ROHIL = [sys.executable, "-m", "rohil"]


def rohil(*words, **options):
    return subprocess.run([*ROHIL, *map(str, words)], capture_output=True, text=True, timeout=300, **options)


def result_of(*words, **options):
    done = rohil(*words, "--json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def usb_task(**changes):
    """A mapping changes only the keys that it names, except for the cameras."""
    content = load_task("usb_insertion").model_dump()
    for key, value in changes.items():
        content[key] = content[key] | value if isinstance(value, dict) and key != "cameras" else value
    return Task.model_validate(content)


def new_run(path, task=None, robot="sim", bench=None, **recipe):
    """An empty run that needs two demonstrations and little pretraining."""
    training = Training(seed=0, recipe=RECIPES["default"].model_copy(update={"pretraining_updates": 20, **recipe}))
    settings = RunSettings(robot=robot, recipe="default", training=training)
    Run(path, settings, task or usb_task(demonstrations=2), bench or load_bench(None)).create()
    return path


def quick_run(path):
    result_of("train", "--run", new_run(path), "--steps", 60)
    return path


def invoke(*words):
    """In this process, which spares the imports. Errors are raised."""
    done = CliRunner().invoke(app, [*map(str, words), "--json"], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    return json.loads(done.stdout.splitlines()[-1])
