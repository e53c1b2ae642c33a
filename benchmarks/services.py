"""How long each ROS service and action takes, at its first call and at later ones.

    python benchmarks/services.py runs/demo [--parts skills,teaching,remote,finetune]

The Skill Space has 1,000 skills, and the simulator is stepped. The remote learner is on loopback. An action that
trains is cancelled at its first progress, since training has benchmarks of its own. `find` is in skill_server.py.
"""

import shutil
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import typer
from harness import percentiles_ms, report
from retrieval import add_thousand
from ros_client import CLOCKS, Client, serving

from rohil.arguments import Linked
from rohil.graph import describe, describe_finetuning, describe_learner, describe_skills
from rohil.policy import load_policy
from rohil.remote.messages import Opening, Request
from rohil.ros_setup import LOOPBACK
from rohil.runs import Run
from rohil.session import layout_of
from rohil.skills.plan import SkillArguments
from rohil_nodes import topics
from rohil_nodes.conversions import byte_array, fields_of
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import pack
from rohil_workcell.env import STATE_SIZE

CALLS, GOALS = 21, 4


def show(name: str, times: Iterable[np.ndarray]) -> None:
    for clock, (first, *later) in zip(CLOCKS, np.transpose(list(times)).tolist(), strict=True):
        report(name, clock=clock, first_ms=round(1000 * first, 1), later_calls=len(later), **percentiles_ms(later))


def time_service(client: Client, server: str, service: Any, requests: list[dict], label: str = "") -> None:
    timed = client.timer(server, service)
    show(f"{service.name} {label}".strip(), (timed(**fields) for fields in requests))


def time_action(client: Client, server: str, kind: str, name: str, cancel: bool, **fields: Any) -> None:
    """To its acceptance and its first progress; then to its end, from the goal or from cancelling it."""
    from rclpy.action import ActionClient
    from rohil_msgs import action

    (caller := ActionClient(client.node, getattr(action, kind), name)).wait_for_server()
    times = defaultdict(list)
    for seed in range(GOALS):
        heard, started = [], client.now(server)
        goal = client.awaited(caller.send_goal_async(getattr(action, kind).Goal(seed=seed, **fields), heard.append))
        times["accepted"].append(client.now(server) - started)
        ending = goal.get_result_async()
        while not (ending.done() or any(message.feedback.done for message in heard)):
            client.executor.spin_once()
        times["first progress"].append(client.now(server) - started)
        if cancel:
            started = client.now(server)
            goal.cancel_goal_async()
        if error := client.awaited(ending).result.error:
            raise SystemExit(error)
        times["cancelled" if cancel else "finished"].append(client.now(server) - started)
    for event, seconds in times.items():
        show(f"{name} {event}", seconds)


def skills(run: Run, scratch: Path) -> None:
    from sensor_msgs.msg import Image

    add_thousand(space := scratch / "space")
    sides = [view.size for _, view in sorted(run.task.cameras.items())]
    views = [Image(height=n, width=n, encoding="rgb8", data=byte_array(bytes(3 * n * n))) for n in sides]
    adding = [{"run": str(run.path), "description": "plug in the USB", "name": f"usb{n}"} for n in range(6)]
    acting = {"skill": "usb0", "observation": [0.0] * STATE_SIZE, "views": views}
    jobs = [{"scene": "nut_bolt", "kit": "m16", "actions": ["pick"], "seed": seed} for seed in range(CALLS)]
    with serving(describe_skills(SkillArguments(space=space)), scratch) as client:
        time_service(client, "library", topics.LIST_SKILLS, [{}] * 6)
        time_service(client, "library", topics.ADD_SKILL, adding)
        time_service(client, "library", topics.GET_ACTION, [acting] * CALLS, "a taught skill")
        time_action(client, "actor", "ExecuteSkill", topics.EXECUTE_SKILL, False, text="pick up the nut")
        lesson = {"text": "put the peg in the hole", "kit": "square", "reward": "written"}
        time_action(client, "learner", "LearnSkill", topics.LEARN_SKILL, True, **lesson)
        time_service(client, "simulator", topics.STAGE_JOB, jobs)


def parcels(run: Run) -> list[dict]:
    """Episodes as the actor sends them."""
    featurizer = load_policy(run.path).featurizer
    encoded = (featurizer.encode(Episode.read(path)) for path in run.folder.episodes()[:CALLS])
    packed = (byte_array(pack(episode.to_arrays(), "episode")) for episode in encoded)
    return [{"number": number, "episode": each, "more": True} for number, each in enumerate(packed, 1)]


def teaching(run: Run, scratch: Path) -> None:
    episodes = parcels(run)
    with serving(describe([f"run:={run.path}"]), scratch, "simulator", "learner") as client:
        time_service(client, "learner", topics.ADD_EPISODE, episodes)
        time_service(client, "learner", topics.SAVE, [{}] * CALLS)
        time_service(client, "simulator", topics.ENABLE_ARM, [{"commander": "benchmark"}] * CALLS)
        time_service(client, "simulator", topics.TARE, [{}] * CALLS)
        for label, restart in (("shuffle", False), ("restart", True)):
            resets = [{"seed": seed, "restart": restart} for seed in range(CALLS)]
            time_service(client, "simulator", topics.RESET_SCENE, resets, label)


def remote(run: Run, scratch: Path) -> None:
    opening = Opening(training=run.settings.training, layout=layout_of(run.task)).model_dump_json()
    quiet, state = {"weights_from": 2**62, "saved_updates": 2**62}, run.folder.learner.read_bytes()
    sessions = [fields_of(Request(f"session{n}", opening, state, **quiet)) for n in range(GOALS)]
    idle = fields_of(Request(sessions[-1]["session"], **quiet))
    requests = {
        "opening": sessions,
        "an episode": [idle | parcel for parcel in parcels(run)],
        "nothing new": [idle] * CALLS,
        "weights": [idle | {"weights_from": 0}] * CALLS,
        "saving": [idle | {"save": True, "saved_updates": 0}] * CALLS,
    }
    with serving(describe_learner(Linked(address=LOOPBACK, peer=LOOPBACK)), scratch) as client:
        for label, each in requests.items():
            time_service(client, "learner", topics.EXCHANGE, each, label)


def finetune(run: Run, scratch: Path) -> None:
    with serving(describe_finetuning(), scratch) as client:
        time_action(client, "finetuner", "Finetune", "/rohil/finetune", True, run=str(run.path), out="hardened")


def main(path: Path, parts: str = "skills,teaching,remote,finetune") -> None:
    known = {part.__name__: part for part in (skills, teaching, remote, finetune)}
    with TemporaryDirectory() as folder:
        run = Run.open(shutil.copytree(path, Path(folder, "run"), ignore=shutil.ignore_patterns("relit")))
        for name in parts.split(","):
            known[name](run, Path(folder))


typer.run(main)
