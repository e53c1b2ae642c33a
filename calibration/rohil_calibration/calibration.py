"""A camera's calibration, and the folder that holds it. This module needs no OpenCV."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import model_validator

from rohil_workcell.bench import CameraSetup
from rohil_workcell.errors import InputError
from rohil_workcell.files import AnyCase, Section, WholeNumber, read_yaml, write_atomically, write_yaml
from rohil_workcell.pose import Pose
from rohil_workcell.task import Placement

CAMERA_INFO, TRANSFORM, REPORT = "camera_info.yaml", "transform.yaml", "report.png"

Mount = Annotated[Literal["tool", "base"], AnyCase]


@dataclass(frozen=True, eq=False)
class Lens:
    resolution: tuple[int, int]
    """Width and height."""
    matrix: np.ndarray
    """The 3 × 3 pinhole matrix. The centre of the top-left pixel is (0, 0)."""
    distortion: np.ndarray
    """k1, k2, p1, p2, k3: OpenCV's order, and ROS's `plumb_bob`."""

    def resized(self, resolution: tuple[int, int]) -> Self:
        """For the same field of view, with other pixels."""
        scale = np.divide(resolution, self.resolution)
        to_resized = np.diag([*scale, 1.0])
        to_resized[:2, 2] = (scale - 1) / 2
        return replace(self, resolution=resolution, matrix=to_resized @ self.matrix)


class Residuals(Section):
    """How well the calibration explains what was seen. Errors are root mean squares."""

    views: int
    rejected_views: int
    corners: int
    rejected_corners: int
    reprojection_px: float
    arm_mm: float
    arm_deg: float
    """How far the arm's reported poses lie from those that the images imply."""
    uncertainty_mm: float
    uncertainty_deg: float
    """The standard error of the camera's pose. It does not know of errors that all views share."""


@dataclass(frozen=True, eq=False)
class Calibration:
    mount: Mount
    serial: str | None
    lens: Lens
    pose: Pose
    """The optical frame (z forward, y down) in the frame of the mount."""
    residuals: Residuals

    def in_base(self, tool: Pose) -> Pose:
        """The optical frame in the base frame, while the tool is at `tool`."""
        return tool @ self.pose if self.mount == "tool" else self.pose


class _Matrix(Section):
    rows: int
    cols: int
    data: tuple[float, ...]

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        rows, cols = np.atleast_2d(values).shape
        return cls(rows=rows, cols=cols, data=values.ravel().tolist())


class _CameraInfo(Section):
    """What ROS's `camera_calibration_parsers` reads."""

    image_width: int
    image_height: int
    camera_name: str = ""
    camera_matrix: _Matrix
    distortion_model: Annotated[Literal["plumb_bob"], AnyCase]
    distortion_coefficients: _Matrix
    rectification_matrix: _Matrix
    projection_matrix: _Matrix

    @model_validator(mode="after")
    def _is_a_camera(self) -> Self:
        pinhole = self.camera_matrix.data
        if len(pinhole) != 9 or min(pinhole[0], pinhole[4]) <= 0 or pinhole[6:] != (0, 0, 1):
            raise ValueError("camera_matrix.data must be [fx, 0, cx, 0, fy, cy, 0, 0, 1], with fx and fy above 0")
        if len(self.distortion_coefficients.data) != 5:
            raise ValueError("distortion_coefficients.data must be [k1, k2, p1, p2, k3]")
        return self


class _Transform(Section):
    version: Annotated[Literal[1], WholeNumber] = 1
    mount: Mount
    serial: str | None = None
    pose: Placement
    residuals: Residuals


def load_calibration(name: str, setup: CameraSetup) -> Calibration | None:
    """None if `setup` names no folder. Refuses a calibration that is missing or is another camera's."""
    folder, remedy = setup.calibration, f"run `rohil calibrate camera {name}`"
    if folder is None:
        return None
    for file in (TRANSFORM, CAMERA_INFO):
        if not os.path.exists(folder / file):  # noqa: PTH110 (Path.exists raises in a folder that is locked)
            raise InputError(f"{folder / file}: camera {name}'s calibration is missing; {remedy}")
    transform, info = read_yaml(folder / TRANSFORM, _Transform), read_yaml(folder / CAMERA_INFO, _CameraInfo)
    resolution = (info.image_width, info.image_height)
    for key, made_for, given in (
        ("serial", transform.serial or "none", setup.serial or "none"),
        ("mount", transform.mount, setup.mount),
        ("resolution", "{}×{}".format(*resolution), "{}×{}".format(*setup.resolution)),
    ):
        if made_for != given:
            raise InputError(f"{folder}: made for {key} {made_for}, but camera {name} has {key} {given}; {remedy}")
    matrix, distortion = (np.reshape(info.camera_matrix.data, (3, 3)), np.array(info.distortion_coefficients.data))
    lens = Lens(resolution, matrix, distortion)
    return Calibration(transform.mount, transform.serial, lens, transform.pose.pose, transform.residuals)


def save_calibration(folder: Path, name: str, calibration: Calibration, report_png: bytes) -> None:
    """Replace all three files, or none."""
    transform = _Transform(
        mount=calibration.mount,
        serial=calibration.serial,
        pose=Placement.of(calibration.pose),
        residuals=calibration.residuals,
    )
    with _staging(folder) as staging:
        write_yaml(staging / CAMERA_INFO, _camera_info(name, calibration.lens))
        write_yaml(staging / TRANSFORM, transform)
        write_atomically(staging / REPORT, report_png)
        folder.mkdir(parents=True, exist_ok=True)
        _move_all(staging, folder)


def check_writable(folder: Path) -> None:
    with _staging(folder):
        pass


def _camera_info(name: str, lens: Lens) -> _CameraInfo:
    return _CameraInfo(
        image_width=lens.resolution[0],
        image_height=lens.resolution[1],
        camera_name=name,
        camera_matrix=_Matrix.of(lens.matrix),
        distortion_model="plumb_bob",
        distortion_coefficients=_Matrix.of(lens.distortion),
        rectification_matrix=_Matrix.of(np.eye(3)),
        projection_matrix=_Matrix.of(lens.matrix @ np.eye(3, 4)),
    )


@contextmanager
def _staging(folder: Path) -> Iterator[Path]:
    """A scratch folder on the same disk as `folder`, which need not exist yet."""
    try:
        nearest = next(path for path in (folder, *folder.parents) if path.exists())
        with tempfile.TemporaryDirectory(prefix=".calibration-", dir=nearest) as staging:
            yield Path(staging)
    except OSError as error:
        raise InputError(f"{folder}: cannot write the calibration there: {error.strerror}") from None


def _move_all(staging: Path, folder: Path) -> None:
    files = (REPORT, CAMERA_INFO, TRANSFORM)
    previous = {file: staging / f"previous-{file}" for file in files if (folder / file).exists()}
    for file, copy in previous.items():
        shutil.copy2(folder / file, copy)
    try:
        for file in files:
            (staging / file).replace(folder / file)
    except BaseException:  # Ctrl-C too: a new lens beside an old pose would be silently wrong.
        for file in (file for file in files if not (staging / file).exists()):
            if file in previous:
                previous[file].replace(folder / file)
            else:
                (folder / file).unlink()
        raise
