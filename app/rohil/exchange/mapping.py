"""The mapping file: what a foreign dataset's numbers mean, where the dataset itself does not say."""

from collections.abc import Collection
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, Section, WholeNumber, unknown
from rohil_workcell.task import Name, Placement, Task

Columns = Annotated[str, Field(max_length=200, pattern=r"^[^\[\]]+(\[ *\d{1,4} *(: *\d{1,4} *)?\])?$")]
"""A feature, one entry of it, or a range that leaves out its end: `action`, `action[6]`, `action[0:3]`."""
Axes = Annotated[Literal["tool", "base"], AnyCase]
Unit = Annotated[float, Field(gt=0, le=10)]


class Mapping(Section):
    version: Annotated[Literal[1], WholeNumber] = 1
    cameras: dict[Name, str] = Field({}, max_length=8)
    """For a camera of the task, its name in the dataset. Default: the same name."""

    def match_cameras(self, task: Task, offered: Collection[str]) -> dict[str, str]:
        for name in self.cameras.keys() - task.cameras.keys():
            raise InputError(f"--mapping names an {unknown('camera of the task', name, task.cameras)}")
        matched = {name: self.cameras.get(name, name) for name in task.cameras}
        for name, theirs in matched.items():
            if theirs not in offered:
                cause = unknown("camera", theirs, offered)
                raise InputError(f"{cause}; say which is the task's with cameras.{name} in --mapping")
        return matched


class HilSerlMapping(Mapping):
    """How to read HIL-SERL's demonstration files."""

    action_scale: tuple[Unit, Unit] | None = None
    """The first two numbers of the experiment's ACTION_SCALE: metres and radians. Required."""
    control_hz: float = Field(10, gt=0)
    """The `hz` of its FrankaEnv."""
    operator: Annotated[Literal["always", "never"], AnyCase] | None = None
    """Whether a person chose the actions. Needed only where the file has no `infos`."""
    reset_pose: Placement | None = None
    """Its RESET_POSE, in the base frame. Needed only where `infos` has no `original_state_obs`."""
    relative_frame: Annotated[Literal["adjoint", "rotation"], AnyCase] | None = None
    """`adjoint` if its RelativeFrame wrapper calls construct_adjoint_matrix. Needed where `reset_pose` is."""


class PoseColumns(Section):
    """A pose of the tool in the base frame: a position, and exactly one kind of orientation."""

    position_m: Columns
    quaternion_xyzw: Columns | None = None
    quaternion_wxyz: Columns | None = None
    rpy_rad: Columns | None = None
    """About the base's fixed x, y and z axes."""
    rotation_vector_rad: Columns | None = None

    @model_validator(mode="after")
    def _one_orientation(self) -> Self:
        if len(self.model_dump(exclude_none=True)) != 2:
            raise ValueError(f"give exactly one of {', '.join(list(type(self).model_fields)[1:])}")
        return self


class WrenchColumns(Section):
    columns: Columns
    """N, then N·m about the tool."""
    axes: Axes
    exerted_by: Annotated[Literal["robot", "surroundings"], AnyCase]


class GripperColumn(Section):
    column: Columns
    shut: float
    open: float

    @model_validator(mode="after")
    def _values_differ(self) -> Self:
        if self.shut == self.open:
            raise ValueError("shut and open must differ")
        return self


class GripColumn(GripperColumn):
    stay: float | None = None
    """The value that commands nothing. Without one, the column is a level, and its changes are the commands."""


class StateColumns(Section):
    pose: PoseColumns
    twist: Columns | None = None
    """m/s, then rad/s, in the base's axes. Default: from the differences of the poses."""
    wrench: WrenchColumns | None = None
    """Default: zero."""
    gripper: GripperColumn | None = None
    """Default: zero."""


class StepColumns(Section):
    """A step from the measured pose."""

    axes: Axes
    translation: Columns
    translation_m: Unit
    """What 1 stands for."""
    rotation: Columns | None = None
    """A rotation vector."""
    rotation_rad: Unit | None = None
    """What 1 stands for."""

    @model_validator(mode="after")
    def _rotation_has_unit(self) -> Self:
        if (self.rotation is None) != (self.rotation_rad is None):
            raise ValueError("rotation and rotation_rad go together")
        return self


class ActionColumns(Section):
    step: StepColumns | None = None
    target: PoseColumns | None = None
    """The pose that was commanded."""
    gripper: GripColumn | None = None

    @model_validator(mode="after")
    def _one_motion(self) -> Self:
        if (self.step is None) == (self.target is None):
            raise ValueError("give exactly one of step and target")
        return self


class LeRobotMapping(Mapping):
    """How to read a LeRobot dataset that rohil did not write."""

    operator: Columns = "is_intervention"
    """Whether a person chose the action: `always`, `never` or a feature."""
    success: Columns = "next.reward"
    """A feature that turns from 0 to 1 when the task is done, or `always` if every episode ends in success."""
    as_is: bool = False
    """`observation.state` and `action` are already those of rohil's environment for this task."""
    state: StateColumns | None = None
    action: ActionColumns | None = None

    @model_validator(mode="after")
    def _one_reading(self) -> Self:
        if (self.state is None) != (self.action is None) or (self.as_is and self.state):
            raise ValueError("give both state and action, or as_is")
        return self
