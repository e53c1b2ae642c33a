"""The task file: what the robot is to do, wherever the bench puts the task frame."""

import re
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import AfterValidator, Field, model_validator
from scipy.spatial.transform import Rotation

from rohil_workcell.files import AnyCase, RelativePath, Section, WholeNumber, built_in_or_file, read_yaml
from rohil_workcell.pose import Pose

BUILT_IN_TASKS = Path(__file__).parent / "tasks"


def _as_name(text: str) -> str:
    """Names become topics and file names."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", text):
        raise ValueError(f"{text!r} should be lower-case letters and digits, joined by single underscores")
    return text


Name = Annotated[str, Field(max_length=64), AfterValidator(_as_name)]
Metres = Annotated[float, Field(ge=-3, le=3)]
Position = tuple[Metres, Metres, Metres]
Fraction = Annotated[float, Field(ge=0, le=1)]
Reach = Annotated[float, Field(ge=-0.15, le=0.15)]
Leeway = Annotated[float, Field(ge=0, le=90)]


class Placement(Section):
    position_m: Position
    rpy_deg: tuple[float, float, float] = (0, 0, 0)
    """Roll, pitch and yaw about the parent's fixed x, y and z axes."""

    @property
    def pose(self) -> Pose:
        rotation = Rotation.from_euler("xyz", self.rpy_deg, degrees=True)
        return Pose(np.array(self.position_m), rotation.as_matrix())

    @classmethod
    def of(cls, pose: Pose) -> Self:
        angles = Rotation.from_matrix(pose.rotation).as_euler("xyz", degrees=True, suppress_warnings=True)
        return cls(position_m=pose.position.round(6).tolist(), rpy_deg=angles.round(4).tolist())


class View(Section):
    """What the policy sees of one camera."""

    crop: tuple[Fraction, Fraction, Fraction, Fraction] | None = None
    """Left, top, right and bottom, as shares of the image. Without it, the largest centred square."""
    size: int = Field(128, ge=64, le=256, multiple_of=32)
    """The side, in pixels, of the square that the crop is resized to."""

    @model_validator(mode="after")
    def _crop_has_area(self) -> Self:
        if self.crop and (self.crop[0] >= self.crop[2] or self.crop[1] >= self.crop[3]):
            raise ValueError("crop is [left, top, right, bottom], with left < right and top < bottom")
        return self


class ActionScale(Section):
    """How far from the measured pose an action of 1 puts the target."""

    translation_m: float = Field(0.01, gt=0, le=0.05)
    rotation_deg: float = Field(3, gt=0, le=15)

    @property
    def units(self) -> np.ndarray:
        """Metres along, then radians about, each axis."""
        return np.repeat([self.translation_m, np.radians(self.rotation_deg)], 3)


class Safety(Section):
    low_m: Position
    high_m: Position
    rotation_deg: tuple[Leeway, Leeway, Leeway] = (10, 10, 30)
    """How far the tool may turn from the reset pose, about each axis of the task frame."""
    max_speed_m_s: float = Field(0.08, ge=0.005, le=0.15)
    max_turn_deg_s: float = Field(35, ge=1, le=90)
    max_force_n: float = Field(40, ge=10, le=80)
    max_torque_nm: float = Field(8, ge=2, le=12)

    @model_validator(mode="after")
    def _box_has_volume(self) -> Self:
        if not np.less(self.low_m, self.high_m).all():
            raise ValueError("low_m must be below high_m on every axis")
        return self


class ResetStep(Section):
    """Exactly one of these."""

    retract_m: float | None = Field(None, gt=0, le=0.5)
    """Back out along the tool's own axis, as far as the safety box allows."""
    back_off_m: tuple[Reach, Reach, Reach] | None = None
    """Move by this much along the task frame's axes, as far as the safety box allows."""
    move_to: Placement | None = None
    gripper: Annotated[Literal["open", "close"], AnyCase] | None = None
    wait_for_person: str | None = Field(None, max_length=200)
    """What to ask of them."""

    @model_validator(mode="after")
    def _one_thing(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 1:
            raise ValueError(f"a step has exactly one of {', '.join(type(self).model_fields)}")
        return self


class Reset(Section):
    pose: Placement
    """Where each episode starts, after `steps`."""
    jitter_m: tuple[Fraction, Fraction, Fraction] = (0, 0, 0)
    jitter_deg: tuple[Leeway, Leeway, Leeway] = (0, 0, 0)
    steps: tuple[ResetStep, ...] = Field((), max_length=50)
    max_force_n: float = Field(15, gt=0)
    """A reset that pushes or pulls harder than this is blocked, and stops."""


class Reward(Section):
    """What ends an episode with a reward of 1. The operator's success button always does."""

    source: Annotated[Literal["scene", "button", "pose", "classifier"], AnyCase] = "scene"
    """`scene` is the simulator's own test; a real robot has none, so there it is the button."""
    goal: Placement | None = None
    """The tool's pose when the task is done. `rohil task move` finds the task frame by it."""
    tolerance_m: float = Field(0.002, gt=0)
    tolerance_deg: float = Field(5, gt=0)
    classifier: RelativePath | None = None
    """The folder of `rohil classifier`."""

    @property
    def classifier_in_use(self) -> Path | None:
        return self.classifier if self.source == "classifier" else None

    @model_validator(mode="after")
    def _source_has_its_key(self) -> Self:
        needed = {"pose": "goal", "classifier": "classifier"}.get(self.source)
        if needed and getattr(self, needed) is None:
            raise ValueError(f"source {self.source} needs the key {needed}")
        return self


class Task(Section):
    version: Annotated[Literal[1], WholeNumber] = 1
    name: Name
    scene: Annotated[Name, AnyCase] | None = None
    """The simulator's scene for this task. Without one it runs only on a real robot."""
    cameras: dict[Name, View] = Field(max_length=8)
    control_hz: Annotated[Literal[5, 10, 20], WholeNumber] = 10
    episode_steps: int = Field(100, ge=1, le=3000)
    action_scale: ActionScale = ActionScale()
    tip_m: tuple[Reach, Reach, Reach] = (0, 0, 0)
    """The working point of what the hand holds, in the tool's frame. Actions turn about it; the state follows it."""
    gripper: bool = False
    """Whether the policy works the gripper."""
    ends_in_place: bool = True
    """Whether every success brings the tool to the same place on the fixture. Wiping does not."""
    safety: Safety
    reset: Reset
    reward: Reward = Reward()
    demonstrations: int = Field(20, ge=1, le=1000)
    steps: Annotated[int, WholeNumber] = Field(5000, ge=0, le=10_000_000)
    """How many steps training runs for, after the demonstrations."""

    @property
    def period_s(self) -> float:
        return 1 / self.control_hz

    @property
    def tip(self) -> Pose:
        return Pose(np.array(self.tip_m, float))

    def judged_by_scene(self) -> Self:
        """A simulator's own test outranks a classifier, and stands in for the button."""
        return self if self.reward.source == "pose" else self.model_copy(update={"reward": Reward(source="scene")})

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if "state" in self.cameras:
            raise ValueError("cameras: `state` names the robot's state; give the camera another name")
        if self.reset.max_force_n > self.safety.max_force_n:
            raise ValueError("reset.max_force_n is above safety.max_force_n")
        if np.greater(self.reset.jitter_deg, self.safety.rotation_deg).any():
            raise ValueError("reset.jitter_deg is above safety.rotation_deg")
        self._check_in_box("reset.pose, with its jitter,", self.reset.pose, self.reset.jitter_m)
        for index, step in enumerate(self.reset.steps):
            if step.move_to:
                self._check_in_box(f"reset.steps.{index}.move_to", step.move_to)
        if self.reward.goal:
            self._check_in_box("reward.goal", self.reward.goal)
        return self

    def _check_in_box(self, key: str, placement: Placement, margin_m: Position = (0, 0, 0)) -> None:
        position, turn = np.array(placement.position_m), self.reset.pose.pose.error_to(placement.pose)[3:]
        if (position - margin_m < self.safety.low_m).any() or (position + margin_m > self.safety.high_m).any():
            raise ValueError(f"{key} lies outside safety.low_m to safety.high_m")
        if (np.degrees(abs(turn)) > np.add(self.safety.rotation_deg, 1e-6)).any():
            raise ValueError(f"{key} is turned further from reset.pose than safety.rotation_deg")


def load_task(name_or_file: str | Path) -> Task:
    return read_yaml(built_in_or_file("task", name_or_file, BUILT_IN_TASKS), Task)
