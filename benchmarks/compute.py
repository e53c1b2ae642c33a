"""What a worker adds to a step, and the speed of a device. Example: python benchmarks/compute.py --device cuda"""

import sys
import time
from statistics import median

import numpy as np
import torch
import typer
from harness import report

from rohil_policies.baselines.methods import make_replay, make_trainer
from rohil_policies.compute import choose_device
from rohil_policies.data.episode import Episode
from rohil_policies.hil.features import Layout
from rohil_policies.hil.recipes import RECIPES
from rohil_sim.assembly.batch import AssemblyBatch
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.physics.simulator import MUJOCO, Simulator
from rohil_workcell.assembly.jobs import job_named
from rohil_workcell.bench import load_bench
from rohil_workcell.task import load_task

torch.set_num_threads(1)


def milliseconds(calls: dict, times: int) -> dict[str, float]:
    """The median of each, taken in turns."""
    spent = {name: [] for name in calls}
    for _ in range(times):
        for name, call in calls.items():
            started = time.perf_counter()
            call()
            spent[name].append(1000 * (time.perf_counter() - started))
    return {name: round(median(each), 3) for name, each in spent.items()}


def stepper(simulator: Simulator, benches: int):
    envs, rng = AssemblyBatch(job_named("nut_pick"), benches, simulator=simulator), np.random.default_rng(0)
    envs.reset(seed=0)
    return lambda: envs.step(rng.uniform(-1, 1, (benches, 5)))


def updater(device: torch.device):
    """The default recipe, on 3,000 steps of noise."""
    recipe, rng, flags = RECIPES["default"], np.random.default_rng(0), np.ones(3000, bool)
    trainer, replay = make_trainer(recipe, Layout(("wrist",), 19, 6, False), device), make_replay(recipe, rng, device)
    actions, rewards = rng.random((3000, 6), np.float32), np.zeros(3000, np.float32)
    seen = {"state": rng.random((3001, 19), np.float32), "pixels": np.float16(rng.random((3001, 1, 1, 64, 32)))}
    replay.add(Episode(actions, actions, flags, flags, rewards, rewards, ~flags, ~flags, np.array(False), seen))
    return lambda: [trainer.update(replay.sample()) for _ in range(100)][-1]["critic"].item()


def main(device: str = "cpu") -> None:
    both = {"here": MUJOCO, "worker": Simulator(python=sys.executable)}
    worlds = {
        name: MujocoWorld(load_task("usb_insertion"), load_bench(None), simulator=it) for name, it in both.items()
    }
    report("a task's step, ms", **milliseconds({name: world.wait_period for name, world in worlds.items()}, 500))
    report(
        "a frame, ms", **milliseconds({name: lambda it=it: it.photograph("wrist") for name, it in worlds.items()}, 100)
    )
    for benches in (1, 64):
        report(
            f"a step of {benches} benches, ms",
            **milliseconds({name: stepper(it, benches) for name, it in both.items()}, 200),
        )

    chosen = choose_device(device)
    name, benches = (torch.cuda.get_device_name(chosen), 4096) if chosen.type == "cuda" else ("cpu", 64)
    calls = {"updates": updater(chosen), "warp": stepper(Simulator(sim="warp", device=device), benches)}
    spent = milliseconds(calls, 5)
    report(name, updates_per_s=round(1e5 / spent["updates"]), warp_steps_per_s=round(1000 * benches / spent["warp"]))


typer.run(main)
