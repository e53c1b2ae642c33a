"""The examples in the docs, so that tests run what readers copy."""

import re
import shlex
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = ["../README.md", *sorted(page.name for page in (ROOT / "docs").glob("*.md"))]
LAUNCHES = {"hil": "hil", "learner": "learner", "skills": "skills serve", "finetune": "serve"}
CODE_OR_HEADING = re.compile(r"^```.*?^```|^(#+) ([^\n]+)", re.DOTALL | re.MULTILINE)


def sections(text):
    """The text under each heading, with its subsections, by GitHub's anchor."""
    headings = [found for found in CODE_OR_HEADING.finditer(text) if found[1]]
    by_anchor = {}
    for index, heading in enumerate(headings):
        end = next((later.start() for later in headings[index + 1 :] if len(later[1]) <= len(heading[1])), None)
        by_anchor.setdefault(re.sub(r"[^\w -]", "", heading[2].lower()).replace(" ", "-"), text[heading.end() : end])
    return by_anchor


def read(place):
    """A place is written as a link from docs/: `teach.md`, or `teach.md#rewards`."""
    page, _, anchor = place.partition("#")
    text = (ROOT / "docs" / page).read_text()
    return sections(text)[anchor] if anchor else text


def blocks(place, language):
    return re.findall(rf"```{language}\n(.*?)```", read(place), re.DOTALL)


def words_of(line):
    line = re.sub(r"^ros2 launch rohil (\w+)\.launch\.py", lambda found: f"rohil {LAUNCHES[found[1]]}", line)
    return [word for word in shlex.split(line.replace("ADDRESS", "192.0.2.1"), comments=True)[1:] if word != "..."]


def commands_in(place):
    lines = (line for block in blocks(place, "sh") for line in block.replace("\\\n", " ").splitlines())
    return [words_of(line) for line in lines if line.startswith(("rohil ", "ros2 launch rohil "))]
