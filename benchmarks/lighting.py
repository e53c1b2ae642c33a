"""Draws docs/lighting.jpg: what the first camera sees of each task, under the source light and the ten test lights."""

import argparse
import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from rohil.arguments import Arguments
from rohil.devices import build_world, open_workcell
from rohil.plan import make_setup
from rohil_sim.lighting.conditions import SETS, Lighting, load_lights
from rohil_workcell.env import WorkcellEnv
from rohil_workcell.files import write_atomically
from rohil_workcell.task import load_task

TASKS = ("usb_insertion", "ram_insertion", "circuit_breaker", "table_wiping")
SHIFTS = (0.6, 1.0)
TILE, GAP, LEFT, TOP = 128, 2, 104, 20


def starts(task_name: str, lights: dict[str, Lighting], seed: int) -> dict[str, list[Image.Image]]:
    """A row for each shift, by its label. Every picture shows the same start."""
    setup = make_setup(Arguments(teleop="none"), load_task(task_name))
    world, rows = build_world(setup), dict[str, list[Image.Image]]()
    with open_workcell(setup, world=world) as (cell, _), WorkcellEnv(setup.task, cell) as env:
        env.reset(seed=seed)
        camera = next(iter(cell.cameras.values()))
        for shift in SHIFTS:
            row = rows[f"{task_name}\nshift {shift:g}"] = []
            for lighting in (None, *lights.values()):
                world.relight(lighting, shift)
                row.append(Image.fromarray(camera.read().color).resize((TILE, TILE)))
    return rows


def contact_sheet(columns: list[str], rows: dict[str, list[Image.Image]]) -> Image.Image:
    step, font = TILE + GAP, ImageFont.load_default(13)
    sheet = Image.new("RGB", (LEFT + step * len(columns), TOP + step * len(rows)), "white")
    draw = ImageDraw.Draw(sheet)
    for column, name in enumerate(columns):
        draw.text((LEFT + step * column + TILE / 2, TOP / 2), name, "black", font, "mm")
    for row, (label, pictures) in enumerate(rows.items()):
        draw.text((4, TOP + step * row + TILE / 2), label, "black", font, "lm")
        for column, picture in enumerate(pictures):
            sheet.paste(picture, (LEFT + step * column, TOP + step * row))
    return sheet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", default=TASKS)
    parser.add_argument("--lighting", default=SETS[0], help="As for `rohil eval`.")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, default=Path(__file__).parents[1] / "docs" / "lighting.jpg")
    given = parser.parse_args()
    lights, jpeg = load_lights(given.lighting), io.BytesIO()
    rows = {label: row for task in given.tasks for label, row in starts(task, lights, given.seed).items()}
    contact_sheet(["source", *lights], rows).save(jpeg, "JPEG", quality=78)
    write_atomically(given.out, jpeg.getvalue())
    print(f"{given.out}: {jpeg.tell() // 1000} kB")


if __name__ == "__main__":
    main()
