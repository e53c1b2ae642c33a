"""`rohil sweep`, `rohil learner` and `rohil conformance`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from rohil.cli.launching import PrintArguments, PrintGraph, launch
from rohil.cli.options import AsJson, Device, Python, Sim, Words, simulator
from rohil.output import print_result
from rohil_workcell.errors import InputError, RohilError

app = Typer()


@app.command()
def sweep(
    file: Annotated[Path, Argument(help="A YAML file of stages, each with commands and what to vary in them.")],
    out: Annotated[Path | None, Option(help="The sweep's folder; it resumes. Default: runs/sweeps/NAME.")] = None,
    only: Annotated[list[str] | None, Option(help="A pattern of runs, such as 'seeds/sdw-*'; repeat it.")] = None,
    workers: Annotated[int | None, Option(min=1, max=10_000, help="Runs at once. Default: one for each core.")] = None,
    ray: Annotated[str | None, Option(help="HOST:PORT of a Ray cluster's head. Default: this computer.")] = None,
    python: Annotated[str | None, Option(help="The interpreter for commands that have --worker.")] = None,
    gpus: Annotated[float, Option(min=0, max=1, help="The share of a GPU that a run takes. With 0 it sees none.")] = 0,
    as_json: AsJson = False,
) -> None:
    """Run seeds, ablations and reward candidates side by side, and average their results.

    Example: rohil sweep benchmarks/sweeps/lifelong.yaml --only 'main/assembly-*'
    """
    from fnmatch import fnmatchcase

    from rohil.progress import console, stages
    from rohil.sweeps import plan, running, summary
    from rohil.sweeps import workers as places
    from rohil_policies.data.run import RunFolder
    from rohil_workcell.files import in_home, read_yaml

    file, out = in_home(file), in_home(out or Path("runs/sweeps", file.stem)).absolute()
    asked, failed = read_yaml(file, plan.Sweep), list[str]()
    every = plan.runs_of(asked, file, out, python)
    chosen = [[run for run in runs if any(fnmatchcase(run.name, each) for each in only or ["*"])] for runs in every]
    if not any(chosen):
        raise InputError(f"--only fits no run; their names are like {every[0][0].name}")
    finished = {run.name for runs in every for run in runs if running.is_finished(run)}
    skipped = sum(run.name in finished for runs in chosen for run in runs)
    with places.cluster(ray, workers, gpus) if ray else places.local(workers, gpus) as place:
        out.mkdir(parents=True, exist_ok=True)
        with RunFolder(out).locked("sweep"), stages() as show:
            for index, runs in ((index, runs) for index, runs in enumerate(chosen) if runs):
                running.check_inputs(runs, [run for before in every[:index] for run in before])
                failed += running.run_stage(runs, *place, show, console.print)
            summary.write_table(out / "results.csv", [run for runs in every for run in runs])
    means = [row for stage, runs in zip(asked.stages, chosen, strict=True) for row in summary.means(stage, runs)]
    if not as_json:
        print(*map(_line, means), sep="\n")
    counts = {"runs": sum(map(len, chosen)), "skipped": skipped, "failed": len(failed)}
    print_result({"table": str(out / "results.csv"), **counts, "means": means if as_json else None}, as_json)
    if failed:
        raise RohilError(
            f"{len(failed)} runs failed, such as {out / failed[0]}.log tells; the same command tries them again"
        )


@app.command()
def learner(
    words: Words = None,
    graph: PrintGraph = False,
    list_arguments: PrintArguments = False,
) -> None:
    """Learn for a robot on another computer, as `ros2 launch rohil learner.launch.py` does, until Ctrl-C.

    The names are address (this computer's), peer (the robot's computer's), keystore and device.

    Example: rohil learner address:=10.0.0.2 peer:=10.0.0.1 keystore:=keys
    """
    from rohil.arguments import Linked, described, parse_launch_words

    if list_arguments:
        print_result(described(Linked), True)
        return
    from rohil.graph import describe_learner

    launch(describe_learner(parse_launch_words(words or [], Linked)), graph)


@app.command()
def conformance(
    cases: Annotated[list[str] | None, Argument(help="Tasks and basic skills. Default: all ten.")] = None,
    sim: Sim = None,
    python: Python = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Check that a simulator does what MuJoCo in this process does, given the same actions.

    Example: rohil conformance --sim isaacgym --python ~/isaac/bin/python
    """
    from rohil.conformance import CASES, check

    findings: list[dict[str, Any]] = []
    for found in check(simulator(sim, python, device), [case.lower() for case in cases or CASES]):
        findings.append(asdict(found) | {"conforms": found.conforms})
        if not as_json:
            print(f"{'ok  ' if found.conforms else 'FAIL'} {found}", flush=True)
    if as_json:
        print_result({"cases": findings}, True)
    if failed := [each["case"] for each in findings if not each["conforms"]]:
        raise RohilError(f"it does not conform in: {', '.join(failed)}")


def _line(row: dict[str, Any]) -> str:
    figures = (
        f"{key} {each['mean']:.4g}" + ("" if each["plus_minus"] is None else f" ± {each['plus_minus']:.2g}")
        for key, each in row["figures"].items()
    )
    return f"{' '.join([row['stage'], *row['values'].values()])} ({row['seeds']} runs): {', '.join(figures)}"
