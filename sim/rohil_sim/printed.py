"""Printed pictures in the simulator, and laying one out in front of a camera."""

import io
import math
from dataclasses import dataclass

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation

from rohil_sim.mjcf import VISUAL, Element, add, placed
from rohil_workcell.bench import Bench
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown
from rohil_workcell.pose import Pose
from rohil_workcell.task import Placement

INK, PAPER = 25, 235
ON_TABLE = Pose(np.array([0.55, 0, 0.0005]))
FIXTURE_ASIDE = Placement(position_m=(0.55, -0.25, 0.02))
MIN_SIDE_PX = 480
"""A coarser camera cannot read a board's markers."""
_DOWN = np.diag([1.0, -1.0, -1.0])


@dataclass(frozen=True, eq=False)
class Printed:
    """A flat picture that nothing collides with."""

    picture: np.ndarray
    """Grey levels, uint8, height × width."""
    size_m: tuple[float, float]
    """Width and height."""
    pose: Pose
    """Of its centre, with x to the right, y up and z out of the paper; in the tool's frame if it is held."""
    held: bool = False

    def png(self) -> bytes:
        shades = (INK + self.picture * ((PAPER - INK) / 255)).round().astype(np.uint8)
        content = io.BytesIO()
        Image.fromarray(shades).convert("RGB").save(content, "PNG")
        return content.getvalue()

    def add_to(self, assets: Element, body: Element, file: str) -> None:
        """`file` is the name under which the model's compiler gets `png()`."""
        add(assets, "texture", name=file, type="2d", file=file)
        add(add(assets, "material", name=file, metallic=0, roughness=0.9), "layer", texture=file, role="rgb")
        texture = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
        corners = np.column_stack([(texture - 0.5) * (1, -1) * self.size_m, np.zeros(4)])
        add(assets, "mesh", name=file, vertex=corners, texcoord=texture, face=(0, 1, 2, 0, 2, 3), inertia="shell")
        add(body, "geom", type="mesh", mesh=file, material=file, mass=0, **placed(self.pose), **VISUAL)


@dataclass(frozen=True, eq=False)
class Stage:
    bench: Bench
    """With the base frame as its task frame, the fixture out of the way, and the camera fine enough."""
    start: Pose
    """The tool's pose at which the camera sees the picture."""
    printed: Printed


def stage_picture(bench: Bench, camera: str, picture: np.ndarray, size_m: tuple[float, float]) -> Stage:
    """As a person would before calibrating: lay the picture down or put it in the hand, and guide the arm."""
    if camera not in bench.cameras:
        raise InputError(unknown("camera", camera, bench.cameras))
    if camera not in bench.simulation.cameras:
        raise InputError(f"simulation.cameras.{camera} is missing from the bench; a simulated camera needs it")
    setup, eye = bench.cameras[camera], bench.simulation.cameras[camera].pose.pose
    start, pose = (_over_table(eye), ON_TABLE) if setup.mount == "tool" else _before_camera(eye)
    factor = math.ceil(MIN_SIDE_PX / min(setup.resolution))
    finer = setup.model_copy(update={"resolution": tuple(factor * side for side in setup.resolution)})
    changes = {
        "task_frame": Placement.of(Pose()),
        "cameras": {camera: finer},
        "simulation": bench.simulation.model_copy(update={"fixture": FIXTURE_ASIDE}),
    }
    return Stage(bench.model_copy(update=changes), start, Printed(picture, size_m, pose, setup.mount == "base"))


def _over_table(eye: Pose) -> Pose:
    """The tool, turned until its camera looks within 15° of straight down, 22 cm from the picture."""
    # Turned sideways, a camera on the front of the hand does not lean the wrist towards its singularity.
    upright = Rotation.from_euler("z", 90, degrees=True).as_matrix() @ _DOWN
    looking_down = Rotation.align_vectors([0, 0, -1], upright @ eye.rotation[:, 2])[0].as_matrix() @ upright
    turned = Pose(rotation=looking_down).towards(Pose(rotation=upright), 0, np.radians(15))
    return Pose(ON_TABLE.position - (turned @ eye @ Pose(np.array([0, 0, 0.22]))).position, turned.rotation)


def _before_camera(eye: Pose) -> tuple[Pose, Pose]:
    """The tool, pointing down behind a picture that faces the camera from 28 cm; and the picture in it."""
    picture = eye @ Pose(np.array([0, 0, 0.28]), _DOWN)
    picture.position[2] = max(picture.position[2], 0.12)
    behind = eye.rotation[:2, 2] - (0.3, 0)  # Under a camera that looks straight down, on the robot's side.
    tool = Pose(picture.position + np.append(0.13 * behind / max(np.linalg.norm(behind), 1e-6), 0), _DOWN)
    return tool, tool.inverse() @ picture
