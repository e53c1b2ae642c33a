"""Small run folders with chosen results, written without training."""

import json
from dataclasses import asdict
from functools import cache

import numpy as np

from rohil.runs import Run, RunSettings
from rohil.video import Video
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.finetune.settings import FINETUNINGS
from rohil_policies.hil.evaluation import Trial
from rohil_policies.hil.recipes import RECIPES, Training
from rohil_workcell.bench import load_bench
from rohil_workcell.task import load_task

STEPS = 100
task_named, bench = cache(load_task), cache(lambda: load_bench(None))


def episode(steps=4, succeeded=True, operator_steps=0, demonstration=False, grey=100):
    last, frames = np.arange(steps) == steps - 1, np.full((steps + 1, 16, 16, 3), grey, np.uint8)
    action = np.full((steps, 6), grey / 255, np.float32)
    return Episode(
        action=action,
        policy_action=action,
        operator=np.arange(steps) < operator_steps,
        valid=np.ones(steps, bool),
        reward=np.float32(last & succeeded),
        gripper_penalty=np.zeros(steps, np.float32),
        terminated=last & succeeded,
        truncated=last & (not succeeded),
        demonstration=np.array(demonstration),
        observations={"state": np.zeros((steps + 1, 3), np.float32), "wrist": frames},
    )


def taught(path, task="usb_insertion", recipe="default", seed=0, robot="sim", step=STEPS, inherited=0, **changes):
    """With no episodes, and a checkpoint that is only a name."""
    training = Training(seed=seed, inherited_steps=inherited, recipe=RECIPES[recipe])
    settings = RunSettings(robot=robot, recipe=recipe, training=training)
    Run(path, settings, task_named(task).model_copy(update=changes), bench()).create()
    (path / "checkpoints").mkdir()
    RunFolder(path).checkpoint_at(step).touch()
    return path


def finetuned(path, source, seed=0, relighter="embedded", **changes):
    run = Run.open(source)
    taught(path, run.task.name, seed=run.settings.training.seed, step=0, inherited=STEPS)
    for file in run.folder.episodes():
        Episode.read(file).write(path / "episodes" / file.name)
    record = {"version": 1, "source": str(source), "checkpoint": STEPS, "seed": seed, "relit": relighter}
    record["settings"] = FINETUNINGS["default"].model_dump() | changes
    record["relighting"] = {"version": 1, "relighter": relighter, "lights": 4, "hdris": [], "depth": True}
    record["held_out"] = [file.name for file in run.folder.episodes()[-1:]]
    record["drifts"] = [
        {"updates": 0, "original": 0, "relit": 0.4, "sensitivity": 0.4},
        {"updates": 9, "original": 0.05, "relit": 0.1, "sensitivity": 0.08},
    ]
    (path / "finetune.json").write_text(json.dumps(record))
    return path


def evaluated(run, successes, of=10, shift=0, lights=("forest", "night"), steps=20, filmed=False, **changes):
    """The first trials succeed in `steps`, and the rest fail after 100. Under a shift, the lights take turns."""
    trials = [
        Trial(index < successes, steps if index < successes else 100, 0, lights[index % len(lights)] if shift else None)
        for index in range(of)
    ]
    record = {"version": 1, "robot": "sim", "checkpoint": int(RunFolder(run).checkpoint().stem), "seed": 0}
    record |= {"lighting": "test" if shift else None, "shift": shift, "trials": list(map(asdict, trials))} | changes
    number = len(list(run.glob("reports/*.json")))
    path = run / "reports" / f"20260101-{number:06d}-step{record['checkpoint']}-seed{record['seed']}.json"
    path.parent.mkdir(exist_ok=True)
    path.write_text(json.dumps(record))
    if filmed:
        with Video(path.with_suffix(".mp4"), task_named("usb_insertion")) as video:
            video.add(episode(1, grey=successes * 20))
    return path
