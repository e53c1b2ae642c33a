"""A plot of which source an ITN attends to over one episode (ITS, figure 7)."""

import io
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure

from rohil.skills.choosing import job_of
from rohil_policies.hil.rollout import episode_seed
from rohil_policies.skills.card import Skill
from rohil_policies.skills.space import SkillSpace
from rohil_policies.skills.storage import load_network
from rohil_policies.skills.trials import trials
from rohil_sim.assembly.batch import AssemblyBatch
from rohil_workcell.assembly.jobs import TASK
from rohil_workcell.errors import InputError
from rohil_workcell.files import write_atomically


def attention_over_episode(space: SkillSpace, skill: Skill, seed: int) -> np.ndarray:
    """A row for each step; a column for each source, and the last for the skill's own."""
    if not (skill.sources and skill.scene):
        raise InputError(f"{skill.name} was not learned from other skills, so it has no attention to plot")
    network = load_network(space.folder_of(skill))
    envs = AssemblyBatch(job_of(skill), 1)
    trial = next(trials(envs, network.act, 1, episode_seed("attention", seed)))
    with torch.no_grad():
        return network(torch.from_numpy(trial.observations)).attention.numpy()


def plot_attention(space: SkillSpace, skill: Skill, path: Path, seed: int = 0) -> None:
    weights = attention_over_episode(space, skill, seed)
    known = {each.id: each.name for each in space.skills()}
    names = [*(known.get(source, f"skill {source}") for source in skill.sources), "its own"]
    figure = Figure(figsize=(7, 2.6), layout="constrained")
    axes, seconds = figure.subplots(), np.arange(len(weights)) * TASK.period_s
    axes.stackplot(seconds, weights.T, labels=names)
    axes.set(xlabel="seconds", ylabel="attention", title=skill.name, xlim=(0, seconds[-1] or 1), ylim=(0, 1))
    figure.legend(loc="outside right center", frameon=False)
    figure.savefig(picture := io.BytesIO(), format="png")
    try:
        write_atomically(path, picture.getvalue())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
