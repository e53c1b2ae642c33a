"""Learn the compound skills, and judge any skill. Example: python benchmarks/skills.py judge nut_pick"""

import typer
from harness import RUNS, report, rohil

SPACE = RUNS / "skills"
SEED, EPISODES = 1, 200
COMMANDS = {
    "nut_pick_place": "Pick up the nut and place it on the bolt.",
    "nut_pick_place_screw": "Pick up the nut, put it on the bolt and screw it down.",
    "nut_pick_place_pick_place": "Pick up the nuts and place them on the bolts.",
    "peg_pick_place_insert": "Pick up the round peg and insert it into the round hole.",
}
app = typer.Typer()


@app.command()
def learn(names: list[str]) -> None:
    for name in names:
        report(
            name, **rohil("skills", "learn", COMMANDS[name], "--reward", "written", "--space", SPACE, "--seed", SEED)
        )


@app.command()
def judge(names: list[str]) -> None:
    for name in names:
        for noise in ([], ["--noisy"]):
            options = ["--space", SPACE, "--seed", SEED + 1, "--episodes", EPISODES, *noise]
            report(name, noisy=bool(noise), **rohil("skills", "run", name, *options))


app()
