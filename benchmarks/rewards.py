"""Generated rewards against written ones. Example: python benchmarks/rewards.py against-written nut_pick

Finished searches and runs are reused.
"""

import json
from pathlib import Path

import torch
import typer
from harness import RUNS, report
from matplotlib.figure import Figure

from rohil.rewards import trial
from rohil.rewards.generated import read_reward
from rohil.rewards.searching import Search, Writer, steps_from_nothing
from rohil.skills.comparing import Problem, measure
from rohil.skills.judging import unwatched
from rohil.skills.learning import network_for
from rohil.skills.practice import trainer_for
from rohil_policies.rewards.candidates import Round, best_of
from rohil_policies.rewards.search import Budget
from rohil_policies.skills.space import SkillSpace
from rohil_sim.assembly.rewards import written_reward
from rohil_workcell.assembly.jobs import Job, job_named

FOLDER, SEED, CANDIDATES, ROUNDS = RUNS / "rewards", 1, 4, 3
STEPS_PER_ACTION = 102_400
SKILLS = ("nut_pick", "peg_insert")
WRITERS = {"embedded": "embedded composer", "components": "model, with components", "eureka": "model, without"}
app = typer.Typer()
torch.set_num_threads(1)


@app.command()
def against_written(names: list[str], limit: int = 330_000) -> None:
    """Each reward trains a new network, on another seed than the search's, until it is steady at 90 %.

    Success is still rising there, so each also trains on to the same number of steps, and is judged again.
    """
    for name in names:
        job = job_named(name)
        budget = Budget(CANDIDATES, ROUNDS, steps_from_nothing(job), until_reliable=True)
        search = Search(name, job, Writer(), budget, SEED)
        search.run(found := search.folder_under(FOLDER / "until-reliable"), unwatched)
        problem, in_all = Problem(SkillSpace(), job), min(STEPS_PER_ACTION * len(job.actions), limit)
        for label, reward in (("written", written_reward), ("generated", read_reward(found / "reward.py", job))):
            if not (path := FOLDER / f"{name}.{label}.json").exists():
                result = measure(problem, "none", SEED + 1, limit, reward, then_until=in_all)
                path.write_text(json.dumps(result | {"curve": dict(result["curve"])}))
            report(path.stem, **json.loads(path.read_text()))


@app.command()
def plot(sweep: Path = Path("runs/sweeps/rewards"), out: Path = Path("docs/reward-rounds.png")) -> None:
    """The paper's comparison, from the folder of benchmarks/sweeps/rewards.yaml."""
    figure = Figure(figsize=(8, 4.5), layout="constrained")
    for name, (upper, lower) in zip(SKILLS, figure.subplots(2, 2, sharex=True, sharey=True).T, strict=True):
        for writer, label in WRITERS.items():
            files = sorted((sweep / "writers" / f"{name}-{writer}").glob("round-*.json"))
            rounds = [Round.model_validate_json(file.read_text()) for file in files]
            ran = [round(done.executability, 2) for done in rounds]
            best = [((found := best_of([done])) and found.measured.success_rate) or 0 for done in rounds]
            report(f"{name}.{label}", executability=ran, success_rate=best)
            for axes, values in ((upper, ran), (lower, best)):
                axes.plot(range(1, ROUNDS + 1), values, "o-", label=label, alpha=0.7)
        report(f"{name}.written", success_rate=(rate := written_success(job_named(name))))
        lower.axhline(rate, color="grey", linestyle=":", label="written")
        upper.set(title=name, ylabel="executability")
        lower.set(xlabel="round", ylabel="best success", xticks=range(1, ROUNDS + 1), ylim=(-0.05, 1.05))
    figure.legend(*lower.get_legend_handles_labels(), loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(out)


def written_success(job: Job) -> float:
    """With a candidate's steps and starts."""
    trainer = trainer_for(network := network_for(SkillSpace(), job, [], SEED), job, SEED, written_reward)
    while trainer.steps < steps_from_nothing(job):
        trainer.train_round()
    return trial.measure(job, network, written_reward, trainer.steps, SEED).success_rate


app()
