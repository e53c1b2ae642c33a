"""Hand-eye error against the simulator's truth, as JSON: `python benchmarks/calibration.py`.

Each seed moves the camera on its mount and draws new image noise. Each visit is solved with the arm's
exact poses, and again with errors added to them.
"""

import argparse
import json
from dataclasses import replace

import cv2
import numpy as np

from rohil_calibration.board import Board
from rohil_calibration.hand_eye import View
from rohil_calibration.poses import calibration_task
from rohil_calibration.solve import Survey, solve
from rohil_calibration.visit import collect
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.printed import stage_picture
from rohil_sim.workcell import SimulatedCamera
from rohil_workcell.bench import Bench, load_bench
from rohil_workcell.control import Workcell
from rohil_workcell.devices import Camera, Frame
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose
from rohil_workcell.task import Placement

TARGET_MM, TARGET_DEG = 1.0, 0.2
WRIST = load_bench(None).simulation.cameras["wrist"].pose
FRONT = Placement(position_m=(0.9, 0.05, 0.38), rpy_deg=(-125, 0, 95))
BARREL = np.array([-0.06, 0.05, 0.0005, -0.0005, 0])
UNKIND = {"stiction_nm": 0.5, "camera_delay_s": (0.05, 0.1), "wrench_bias_n": 3}
# Mount, pose, resolution, field of view, and whether lens and arm are imperfect.
SETUPS = {
    "default_wrist": ("tool", WRIST, (128, 128), 48, False),
    "eye_in_hand": ("tool", WRIST, (640, 480), 58, True),
    "eye_to_hand": ("base", FRONT, (640, 480), 58, True),
}
# Standard deviations along and about each axis, in millimetres and degrees, drawn anew for each pose.
ARM_NOISE = {"exact": (0, 0), "0.1mm_0.02deg": (0.1, 0.02), "0.3mm_0.05deg": (0.3, 0.05)}


class DistortingCamera:
    """Bends the picture, and misstates its focal length by 2 %."""

    def __init__(self, camera: Camera) -> None:
        self._camera = camera
        self._sources: np.ndarray | None = None

    def read(self) -> Frame:
        frame = self._camera.read()
        assert frame
        if self._sources is None:
            height, width = frame.color.shape[:2]
            pixels = np.dstack(np.meshgrid(np.arange(width), np.arange(height))).astype(np.float32)
            sources = cv2.undistortPoints(pixels.reshape(-1, 1, 2), frame.intrinsics, BARREL, P=frame.intrinsics)
            self._sources = sources.reshape(height, width, 2)
        color = cv2.remap(frame.color, self._sources[..., 0], self._sources[..., 1], cv2.INTER_CUBIC)
        return Frame(frame.stamp, color, None, frame.intrinsics @ np.diag([1.02, 1.02, 1]))


def draw_bench(setup: str, rng: np.random.Generator) -> Bench:
    mount, placement, resolution, fov_deg, imperfect = SETUPS[setup]
    pose = placement.pose.moved(rng.uniform(-1, 1, 6) * np.repeat([0.005, np.radians(3)], 3))
    optics = {"pose": Placement.of(pose), "fov_deg": fov_deg}
    return Bench.model_validate(
        {
            "task_frame": Placement.of(Pose()),
            "cameras": {"eye": {"mount": mount, "resolution": resolution}},
            "simulation": {"cameras": {"eye": optics}, **(UNKIND if imperfect else {})},
        }
    )


def visit(bench: Bench, seed: int, distorted: bool) -> Survey:
    board = Board()
    stage = stage_picture(bench, "eye", board.picture(), board.size_m)
    task = calibration_task(stage.start, scene="usb_insertion")
    world = MujocoWorld(task, stage.bench, prints=[stage.printed])
    world.restart(seed)
    camera: Camera = SimulatedCamera(world, "eye")
    cell = Workcell(world.arm, {}, world, Pose())
    return collect(cell, task, DistortingCamera(camera) if distorted else camera, bench.cameras["eye"].mount, board)


def error(bench: Bench, survey: Survey, noise: tuple[float, float], rng: np.random.Generator) -> list[float] | None:
    """Millimetres and degrees; None if the views were refused."""
    sigma = np.repeat([noise[0] / 1000, np.radians(noise[1])], 3)
    views = [View(view.tool.moved(rng.normal(0, sigma)), view.corners) for view in survey.views]
    try:
        found = solve(replace(survey, views=views), bench.cameras["eye"]).calibration.pose
    except InputError:
        return None
    metres, radians = found.distance_to(bench.simulation.cameras["eye"].pose.pose)
    return [metres * 1000, np.degrees(radians)]


def summary(errors: list[list[float] | None]) -> dict[str, object]:
    solved = np.reshape([each for each in errors if each], (-1, 2))
    within = int((solved <= (TARGET_MM, TARGET_DEG)).all(axis=1).sum())
    result: dict[str, object] = {"runs": len(errors), "refused": len(errors) - len(solved), "within_target": within}
    for unit, values in zip(("mm", "deg"), solved.T, strict=True):
        if len(values) > 1:
            spread = {"mean": values.mean(), "sd": values.std(ddof=1), "max": values.max()}
            result[unit] = {key: round(float(value), 3) for key, value in spread.items()}
    return result


def measure(setup: str, seeds: range) -> dict[str, object]:
    errors: dict[str, list[list[float] | None]] = {level: [] for level in ARM_NOISE}
    for seed in seeds:
        rng = np.random.default_rng(seed)
        bench = draw_bench(setup, rng)
        survey = visit(bench, seed, distorted=SETUPS[setup][-1])
        for level, noise in ARM_NOISE.items():
            errors[level].append(error(bench, survey, noise, rng))
    return {level: summary(each) for level, each in errors.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10, help="how many")
    parser.add_argument("--first-seed", type=int, default=100, help="those below 100 served for development")
    arguments = parser.parse_args()
    cv2.setNumThreads(1)
    seeds = range(arguments.first_seed, arguments.first_seed + arguments.seeds)
    results = {setup: measure(setup, seeds) for setup in SETUPS}
    print(json.dumps({"seeds": list(seeds), "target": {"mm": TARGET_MM, "deg": TARGET_DEG}, **results}, indent=2))


if __name__ == "__main__":
    main()
