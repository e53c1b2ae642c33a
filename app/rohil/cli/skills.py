"""`rohil skills`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from rohil.cli.language import ModelName, ServerUrl, Timeout, writer
from rohil.cli.launching import PrintArguments, PrintGraph, launch
from rohil.cli.options import (
    AsJson,
    BenchFile,
    Checkpoint,
    Command,
    Device,
    KitName,
    NewSeed,
    Python,
    Robot,
    RobotIp,
    Sim,
    Space,
    Words,
    checked,
    simulator,
)
from rohil.output import print_result
from rohil_workcell.errors import InputError

if TYPE_CHECKING:
    from rohil.skills.choosing import Found
    from rohil_policies.skills.card import Skill
    from rohil_policies.skills.space import SkillSpace

app = Typer(help="Find, learn, run and serve skills.", no_args_is_help=True)

SIMULATED_EPISODES = 10

Named = Annotated[str, Argument(help="Its name or number.")]


@app.command("list")
def list_skills(space: Space = None, as_json: AsJson = False) -> None:
    """Show every skill, and name those that are damaged.

    Example: rohil skills list
    """
    from rohil.skills.choosing import sound_and_damaged

    skills, damaged = sound_and_damaged(_open(space))
    if as_json:
        print_result({"skills": list(map(_entry, skills)), "damaged": damaged}, True)
        return
    print(*map(_line, skills), *damaged, sep="\n")


@app.command()
def add(
    run: Annotated[Path, Argument(help="The run folder.")],
    description: Annotated[str, Argument(help="What it does, as a command.")],
    name: Annotated[str | None, Option(help="In lower case, with underscores. Default: its task's.")] = None,
    checkpoint: Checkpoint = None,
    space: Space = None,
    as_json: AsJson = False,
) -> None:
    """Store a copy of a policy that was taught with HIL-SERL.

    Example: rohil skills add runs/usb "plug in the USB connector" --name usb
    """
    from rohil.skills.taught import Adding, add_taught

    skill = add_taught(
        _open(space), checked(Adding, run=run, description=description, name=name, checkpoint=checkpoint)
    )
    print_result(skill.model_dump(include={"id", "name", "success_rate", "episodes", "steps"}), as_json)


@app.command()
def remove(skill: Named, space: Space = None, as_json: AsJson = False) -> None:
    """Delete a skill of your own. Its number is never used again.

    Example: rohil skills remove usb
    """
    _open(space).remove(skill)
    print_result({"removed": skill}, as_json)


@app.command()
def find(text: Command, space: Space = None, as_json: AsJson = False) -> None:
    """Show the skills that a command is made of, in order of execution. If none fits, there are none.

    Example: rohil skills find "pick up the nut, put it on the bolt and screw it down"
    """
    from rohil.skills.requests import Request

    found = _search(_open(space), checked(Request, text=text).text)
    scored, whole = list(zip(found.sources, found.scores, strict=True)), found.whole
    if as_json:
        skills = [_entry(skill) | {"score": score} for skill, score in scored]
        print_result({"skills": skills, "whole": whole and _entry(whole)}, True)
        return
    print("\n".join(f"{score:5.2f} {_line(skill)}" for skill, score in scored) or "no skill fits")
    if whole and len(scored) > 1:
        print(f"{whole.name} does all of it")


@app.command()
def learn(
    text: Command,
    name: Annotated[str | None, Option(help="In lower case, with underscores. Default: made of its steps.")] = None,
    kit: KitName = None,
    reward: Annotated[str, Option(help="generated, written, or a reward's file.")] = "generated",
    server: ServerUrl = None,
    model: ModelName = None,
    timeout: Timeout = None,
    algorithm: Annotated[str, Option(help="ppo or a2c.")] = "ppo",
    max_steps: Annotated[int | None, Option(help="Give up after so many steps of training.")] = None,
    seed: int = 0,
    space: Space = None,
    sim: Sim = None,
    python: Python = None,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Make a reward for a command, learn it in simulation from the skills that it is made of, and store it.

    Example: rohil skills learn "put the peg into the hole" --kit square
    """
    from rohil.skills.requests import Learning

    file = Path(reward) if Path(reward).suffix or Path(reward).is_file() else None
    how = {"reward": None if file else reward, "algorithm": algorithm, "max_steps": max_steps}
    asked = checked(Learning, text=text, name=name, kit=kit, seed=seed, **how)
    if server and (file or asked.reward == "written"):
        raise InputError("--server is for a generated reward; drop it, or --reward")
    author, chosen = writer(server, model, timeout), simulator(sim, python, device)
    from rohil.progress import stages
    from rohil.skills.lessons import learn_command

    stored = _open(space)
    with stages() as show:
        result = learn_command(stored, lambda text: _search(stored, text), asked, show, author, file, chosen)
    print_result(result, as_json)


@app.command()
def compare(
    job: Annotated[str, Argument(help="A part and its steps, such as nut_pick_place.")],
    source: Annotated[list[str] | None, Option(help="A skill to learn from; repeat it, in order.")] = None,
    method: Annotated[str, Option(help="itn, none, paper, nia, dfs, h-drln, fsat or chaining.")] = "itn",
    kit: KitName = None,
    reward: Annotated[Path | None, Option(help="A reward's file. Default: the written reward.")] = None,
    algorithm: Annotated[str, Option(help="ppo or a2c.")] = "ppo",
    limit: Annotated[int | None, Option(help="Give up after so many steps. Default: 300,000.")] = None,
    seed: int = 0,
    space: Space = None,
    as_json: AsJson = False,
) -> None:
    """Count the steps that a way of transfer needs until a job succeeds steadily. Nothing is stored.

    Example: rohil skills compare nut_pick_place --source nut_place --method itn
    """
    from rohil.rewards.generated import read_reward
    from rohil.skills.comparing import Comparing, Problem, measure
    from rohil_sim.assembly.rewards import written_reward
    from rohil_workcell.assembly.jobs import job_named

    asked, stored = checked(Comparing, method=method, algorithm=algorithm, limit=limit, seed=seed), _open(space)
    problem = Problem(stored, job_named(job, kit), list(map(stored.get, source or [])))
    paid = read_reward(reward, problem.job) if reward else written_reward
    print_result(measure(problem, reward=paid, **asked.model_dump()), as_json)


@app.command()
def run(
    text: Annotated[str, Argument(help="A command, or a skill's name or number.")],
    episodes: Annotated[int | None, Option(help=f"Default: {SIMULATED_EPISODES}, or 1 with a person at it.")] = None,
    seed: int = 0,
    kit: KitName = None,
    noisy: Annotated[bool, Option("--noisy", help="Simulate errors of 2 mm and 2° in the poses.")] = False,
    robot: Robot = "sim",
    robot_ip: RobotIp = None,
    bench: BenchFile = None,
    teleop: Annotated[str | None, Option(help="spacemouse, keyboard or console. Default: none in sim.")] = None,
    space: Space = None,
    as_json: AsJson = False,
) -> None:
    """Run the one skill that does all of a command. If there is none, nothing moves.

    Example: rohil skills run "pick up the nut" --episodes 100 --noisy
    """
    from rohil.skills.choosing import skill_to_run
    from rohil.skills.plan import Errand, SkillArguments
    from rohil.skills.requests import Running

    given = checked(SkillArguments, robot=robot, robot_ip=robot_ip, bench=bench, teleop=teleop, space=space)
    alone, stored = given.robot == "sim" and given.teleop in (None, "none"), _open(space)
    asked = checked(Running, text=text, kit=kit, seed=seed, noisy=noisy)
    episodes = (SIMULATED_EPISODES if alone else 1) if episodes is None else episodes
    errand = checked(Errand, asked=asked, episodes=episodes, as_json=as_json)
    skill = skill_to_run(stored, lambda text: _search(stored, text), text, kit)
    asked.check_fits(skill, real=given.robot == "real")
    if not alone:
        from rohil.graph import describe_skills

        launch(describe_skills(given.model_copy(update={"skill": skill.name}), errand))
        return
    from rohil.progress import stages
    from rohil.skills.simulated import run_simulated

    with stages() as show:
        result = run_simulated(skill, stored.folder_of(skill), given, errand, show)
    print_result(result, as_json)


@app.command()
def attention(
    skill: Named,
    out: Annotated[Path, Option(help="The PNG file to write.")],
    seed: NewSeed = 0,
    space: Space = None,
    as_json: AsJson = False,
) -> None:
    """Plot how a learned skill weighs its sources over one episode.

    Example: rohil skills attention nut_pick_place --out attention.png
    """
    from rohil.skills.attention import plot_attention

    stored = _open(space)
    plot_attention(stored, stored.get(skill), out, seed)
    print_result({"plot": str(out)}, as_json)


@app.command()
def serve(
    words: Words = None,
    graph: PrintGraph = False,
    list_arguments: PrintArguments = False,
) -> None:
    """Start the skill server under /rohil/skills, as `ros2 launch rohil skills.launch.py` does.

    The names are robot, skill, space, teleop, bench, robot_ip, realtime and console_port.

    Example: rohil skills serve robot:=real robot_ip:=ADDRESS bench:=bench.yaml
    """
    from rohil.arguments import described, parse_launch_words
    from rohil.skills.plan import SkillArguments

    if list_arguments:
        print_result(described(SkillArguments), True)
        return
    from rohil.graph import describe_skills

    launch(describe_skills(parse_launch_words(words or [], SkillArguments)), graph)


def _open(folder: Path | None) -> "SkillSpace":
    from rohil_policies.skills.space import SkillSpace

    return SkillSpace(folder)


def _search(space: "SkillSpace", text: str) -> "Found":
    from rohil.skills.searching import searcher

    return searcher(space)(text)


def _entry(skill: "Skill") -> dict[str, Any]:
    return skill.model_dump(mode="json", exclude={"version"}) | {"kind": skill.kind}


def _line(skill: "Skill") -> str:
    measured = "not measured" if skill.success_rate is None else f"{skill.success_rate:.1%} of {skill.episodes}"
    description = "".join(character if character.isprintable() else " " for character in skill.description)
    return f"{skill.id:>4}  {skill.name:<26} {skill.kit or '':<10} {measured:>13}  {description}"
