"""The bench file: what belongs to one workstation. Tasks and policies do not change with it."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, RelativePath, Section, WholeNumber, read_yaml
from rohil_workcell.pose import Pose
from rohil_workcell.task import Name, Placement, Position

SIMULATED_BENCH = Path(__file__).parent / "benches" / "simulator.yaml"

Pixels = Annotated[int, Field(ge=64, le=4096)]


class CameraSetup(Section):
    mount: Annotated[Literal["tool", "base"], AnyCase] = "tool"
    """What the camera is fixed to."""
    serial: str | None = Field(None, pattern=r"^\w{1,64}$")
    recording: RelativePath | None = None
    """A RealSense recording to play in place of the camera."""
    resolution: tuple[Pixels, Pixels] = (640, 480)
    """Width and height."""
    fps: int = Field(30, ge=15, le=90)
    exposure_us: float = Field(10_000, gt=0, le=60_000)
    white_balance_k: float = Field(4600, ge=2800, le=6500)
    calibration: RelativePath | None = None
    """The folder that `rohil calibrate` writes for this camera."""


class Payload(Section):
    """What the hand carries (cameras, their mount, the held part), in the flange's frame."""

    mass_kg: float = Field(0, ge=0, le=2.2)
    center_m: Position = (0, 0, 0)


class Marker(Section):
    id: int = Field(ge=0, le=49)
    size_m: float = Field(gt=0, le=1)
    """The side of its black square."""
    object: Placement | None = None
    """The object's own frame, in the marker's. Without it, the two are the same."""

    def object_at(self, marker: Pose) -> Pose:
        return marker @ self.object.pose if self.object else marker


class SimulatedCamera(Section):
    pose: Placement
    """The optical frame (z forward, y down) in the frame of the camera's mount."""
    fov_deg: float = Field(gt=5, lt=120)
    """From the top of the image to the bottom."""


class Simulation(Section):
    """How the simulator builds this bench. A real robot ignores it."""

    fixture: Placement = Placement(position_m=(0.5, 0, 0.05))
    """Where the fixture really stands, whatever `task_frame` says."""
    cameras: dict[Name, SimulatedCamera] = Field({}, max_length=8)
    markers: dict[Name, Placement] = Field({}, max_length=50)
    """Where the bench's markers lie, in the base frame."""
    camera_delay_s: tuple[Annotated[float, Field(ge=0)], Annotated[float, Field(ge=0, le=0.15)]] = (0, 0)
    """Each frame is late by a time drawn from this range."""
    stiction_nm: float = Field(0, ge=0, le=2)
    """Dry friction in the four large joints; the wrist's have a quarter of it."""
    wrench_bias_n: float = Field(0, ge=0, le=5)
    """The size of a force error whose direction wanders."""
    slip_m: float = Field(0, ge=0, le=0.003)
    slip_deg: float = Field(0, ge=0, le=5)
    """How far the held part may sit off its place in the grasp, anew each episode."""
    clutter: int = Field(0, ge=0, le=20)
    """How many textured objects lie around the fixture, moved each episode."""


class Bench(Section):
    version: Annotated[Literal[1], WholeNumber] = 1
    task_frame: Placement
    """In the robot's base frame."""
    cameras: dict[Name, CameraSetup] = Field({}, max_length=8)
    payload: Payload = Payload()
    markers: dict[Name, Marker] = Field({}, max_length=50)
    """Objects whose poses the marker node publishes."""
    board_square_m: float | None = Field(None, gt=0.005, le=0.1)
    """A square of the calibration board as measured, if the print is not to scale."""
    operator_facing_deg: float = 180
    """The way the operator looks, as a yaw in the base frame: 180 faces the robot, 0 stands behind it."""
    simulation: Simulation = Simulation()

    def check_markers(self, where: Path | str) -> None:
        """Not a validator: a stored run may repeat an id, and must still open."""
        owners: dict[int, str] = {}
        for name, marker in self.markers.items():
            if owners.setdefault(marker.id, name) != name:
                raise InputError(
                    f"{where}: markers.{name}.id is {marker.id}, as is {owners[marker.id]}'s; each needs its own"
                )


def load_bench(path: Path | None) -> Bench:
    """The bench in `path`, or the simulator's."""
    bench = read_yaml(file := path or SIMULATED_BENCH, Bench)
    bench.check_markers(file)
    return bench
