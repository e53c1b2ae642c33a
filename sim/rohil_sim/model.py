"""The whole bench as one MJCF document: table, Panda, the task's scene, clutter and light."""

from collections.abc import Mapping
from xml.etree.ElementTree import tostring

import numpy as np

from rohil_sim.mjcf import VISUAL, Element, add, placed
from rohil_sim.panda import add_grasped_body, add_panda
from rohil_sim.printed import Printed
from rohil_sim.scenes import BenchScene
from rohil_workcell.bench import Simulation

PHYSICS_STEP_S = 0.0025

# Colour, metallic and roughness.
MATERIALS = {
    "shell": ((0.9, 0.9, 0.9), 0, 0.35),
    "rubber": ((0.04, 0.04, 0.04), 0, 0.8),
    "steel": ((0.8, 0.8, 0.82), 0.8, 0.35),
    "blue": ((0.08, 0.2, 0.6), 0, 0.3),
    "case": ((0.3, 0.31, 0.33), 0, 0.4),
    "board": ((0.05, 0.3, 0.13), 0, 0.3),
    "gold": ((0.9, 0.7, 0.25), 0.8, 0.3),
    "red": ((0.6, 0.06, 0.05), 0, 0.4),
    "sponge": ((0.85, 0.7, 0.15), 0, 0.9),
    "whiteboard": ((0.72, 0.73, 0.74), 0, 0.35),
}
RENDERING = {"ao.enabled": 0, "bloom.enabled": 0, "shadows.map_size": 512}


def bench_mjcf(scene: BenchScene, simulation: Simulation, prints: Mapping[str, Printed] | None = None) -> str:
    """`prints` are keyed by the names of their pictures' files."""
    model = Element("mujoco", model="rohil")
    add(model, "compiler", angle="radian")
    add(model, "option", timestep=PHYSICS_STEP_S, integrator="implicitfast", cone="elliptic")
    add(add(model, "default"), "geom", friction=0.3, solref=(2 * PHYSICS_STEP_S, 1), solimp=(0.95, 0.99, 0.001))
    add(add(model, "visual"), "quality", numslices=12, numstacks=4, numquads=1, offsamples=0, shadowsize=512)
    custom = add(model, "custom")
    for name, value in RENDERING.items():
        add(custom, "numeric", name=f"filament.{name}", data=value)
    add(custom, "text", name="filament.dithering.type", data="none")  # Otherwise no frame repeats exactly.

    assets, world = add(model, "asset"), add(model, "worldbody")
    add_materials(assets)
    _add_patterned(assets, "table", (0.62, 0.5, 0.36), (0.58, 0.46, 0.33), repeat=12)
    add(world, "geom", type="plane", size=(1, 1, 0.1), pos=(0.3, 0, 0), material="table")

    tool = add_panda(model, world, simulation.stiction_nm)
    scene.add_part(assets, add_grasped_body(tool))
    fixture = add(world, "body", name="fixture", mocap="true", **placed(simulation.fixture.pose))
    scene.add_fixture(assets, fixture, height_m=simulation.fixture.position_m[2])
    _add_clutter(assets, world, simulation.clutter)
    for file, printed in (prints or {}).items():
        printed.add_to(assets, tool if printed.held else world, file)
    _add_lamp(world)
    return tostring(model, encoding="unicode")


def add_materials(assets: Element) -> None:
    for name, (color, metallic, roughness) in MATERIALS.items():
        add(assets, "material", name=name, rgba=(*color, 1), metallic=metallic, roughness=roughness)


def _add_patterned(assets: Element, name: str, first: object, second: object, repeat: int) -> None:
    add(assets, "texture", name=name, type="2d", builtin="checker", rgb1=first, rgb2=second, width=32, height=32)
    material = add(assets, "material", name=name, texrepeat=(repeat, repeat), metallic=0, roughness=0.6)
    add(material, "layer", texture=name, role="rgb")


def _add_clutter(assets: Element, world: Element, count: int) -> None:
    rng = np.random.default_rng(0)
    for index in range(count):
        name = f"clutter{index}"
        _add_patterned(assets, name, rng.random(3), rng.random(3), repeat=int(rng.integers(1, 4)))
        body = add(world, "body", name=name, mocap="true", pos=(0, 0, -1))
        add(body, "geom", type="box", size=rng.uniform(0.006, 0.02, 3), material=name, **VISUAL)


def _add_lamp(world: Element) -> None:
    """It hangs in the room, and does not follow a fixture that is moved."""
    place = {"pos": (0.95, 0.35, 0.75), "dir": (-0.45, -0.35, -0.7)}
    add(world, "light", type="spot", **place, cutoff=25, intensity=60_000, diffuse=(1, 0.97, 0.92))
