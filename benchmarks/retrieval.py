"""How often a command gives exactly the right skills, and how long that takes among 1,000.

    OMP_NUM_THREADS=1 python benchmarks/retrieval.py [held_out|tuning]

Both sets of commands are model-written. Only totals are printed, so that the held-out set stays unseen.
"""

import csv
import itertools
import os
import re
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from unittest.mock import patch

from harness import percentiles_ms, report
from scipy.stats import binomtest

from rohil_policies.skills.card import Skill
from rohil_policies.skills.retrieval import Retriever, glossary
from rohil_policies.skills.retrieval.assembly import ACTIONS
from rohil_policies.skills.retrieval.sbert import encode
from rohil_policies.skills.space import SkillSpace

COMMANDS = Path(__file__).parent / "commands"
PAPERS_THRESHOLD = 0.2
TAUGHT = {
    "usb": "Insert the USB plug into its socket.",
    "ram_insertion": "Press the RAM module into its slot on the motherboard.",
    "wipe_board": "Wipe the marks off the whiteboard.",
    "breaker": "Switch the circuit breaker on.",
    "open_drawer": "Open the top drawer.",
    "red_button": "Press the red button.",
    "green_button": "Press the green button.",
    "shelve_cup": "Pick up the cup and place it on the shelf.",
}
"""The tuning set also asks for these, and for things that are nearly these."""


def add_taught(space: SkillSpace, descriptions: dict[str, str]) -> None:
    for name, description in descriptions.items():
        space.add(Skill(name=name, description=description, model="taught"), lambda folder: None)


def read_commands(path: Path) -> list[tuple[str, list[str], str]]:
    """Each command with its group, and what it should give: `scene action` for a step, or a taught skill's name."""
    commands = []
    with path.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            steps = re.findall(r"[a-z_]+", row["steps"])
            wanted = [f"{row['scene']} {step}" if step in ACTIONS.get(row["scene"], ()) else step for step in steps]
            commands.append((row["command"], wanted, row["group"]))
    return commands


def label(skill: Skill) -> str:
    return f"{skill.scene} {skill.kind}" if skill.scene else skill.name


def plain_cosine(space: SkillSpace) -> Callable[[str], list[Skill]]:
    """Every basic or taught skill over the paper's threshold, helped by keeping only the nearest one's scene."""
    skills = [skill for skill in space.skills() if len(skill.actions) <= 1]
    descriptions = encode([skill.description for skill in skills])

    def find(text: str) -> list[Skill]:
        cosines = descriptions @ encode([text])[0]
        nearest = skills[cosines.argmax()]
        over = [skill for skill, cosine in zip(skills, cosines, strict=True) if cosine >= PAPERS_THRESHOLD]
        return [skill for skill in over if skill is nearest or (skill.scene and skill.scene == nearest.scene)]

    return find


def accuracy(method: str, find: Callable[[str], list[Skill]], commands: list[tuple[str, list[str], str]]) -> None:
    groups, totals, wrong_moves = defaultdict(list), defaultdict(list), 0
    for text, wanted, group in commands:
        found = [label(skill) for skill in find(text)]
        groups[group].append(found == wanted)
        totals["all that fit" if wanted else "all that fit nothing"].append(found == wanted)
        wrong_moves += bool(wanted and found and found != wanted)
    for group, right in (groups | totals).items():
        interval = [round(100 * end, 1) for end in binomtest(sum(right), len(right)).proportion_ci(method="wilson")]
        report("retrieval", method=method, group=group, right=sum(right), of=len(right), percent_interval=interval)
    report("retrieval", method=method, fit_but_gave_other_skills=wrong_moves)


def add_thousand(folder: Path) -> list[str]:
    """Returns their descriptions."""
    verbs = ["Polish", "Stack", "Weigh", "Open", "Wipe", "Rinse", "Label", "Flip", "Shake", "Scan"]
    things = ["cup", "gear", "bottle", "crate", "valve", "panel", "tile", "flask", "lid", "bracket"]
    places = ["shelf", "belt", "cart", "scale", "pallet", "rack", "lathe", "counter", "trolley", "press"]
    made_up = [f"{verb} the {thing} on the {place}." for verb, thing, place in itertools.product(verbs, things, places)]
    add_taught(SkillSpace(folder), {f"skill{number}": text for number, text in enumerate(made_up)})
    return made_up


def speed(folder: Path, texts: list[str]) -> None:
    reworded = [text.replace(" the ", " that small ", 1).replace(" on ", " at ") for text in add_thousand(folder)[::9]]
    space = SkillSpace(folder)
    report(
        "skills()", first_ms=round(1000 * timed(space.skills)), **percentiles_ms([timed(space.skills) for _ in texts])
    )
    starts = [round(timed(lambda: Retriever(space)), 2) for _ in range(2)]
    report("index 1,000 descriptions", first_seconds=starts[0], again_seconds=starts[1])
    for name, queries in (("the commands", texts), ("among the 1,000", reworded)):
        retriever = Retriever(space)  # It remembers no query's vectors.
        seconds = [timed(lambda text=text, retriever=retriever: retriever.find(text)) for text in queries]
        report(
            "find",
            queries=name,
            over_25_ms=sum(one > 0.025 for one in seconds),
            of=len(seconds),
            **percentiles_ms(seconds),
        )


def timed(work: Callable[[], object]) -> float:
    """In processor time, which on one thread is the wall time of an idle machine."""
    started = time.process_time()
    work()
    return time.process_time() - started


def main(name: str = "held_out") -> None:
    commands = read_commands(COMMANDS / f"{name}.csv")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"  # So that the first start finds no stored vectors.
        space = SkillSpace(Path(folder))
        add_taught(space, TAUGHT if name == "tuning" else {})
        retriever = Retriever(space)
        accuracy("ours", lambda text: [match.skill for match in retriever.find(text)], commands)
        with patch.dict(glossary.MIN_COSINE, dict.fromkeys(glossary.MIN_COSINE, 2.0)):
            accuracy("listed words only", lambda text: [match.skill for match in retriever.find(text)], commands)
        accuracy("plain cosine", plain_cosine(space), commands)
        speed(Path(folder), [text for text, _, _ in commands])


if __name__ == "__main__":
    main(*sys.argv[1:])
