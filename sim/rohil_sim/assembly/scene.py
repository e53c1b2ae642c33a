"""An assembly model: how an episode starts, where things truly are, and when a thread bites.

It works on the state arrays of many simulations at once.
"""

from typing import NamedTuple

import mujoco
import numpy as np
from scipy.spatial.distance import pdist

from rohil_sim.assembly.model import PITCH_M, TASK_FRAME, assembly_mjcf
from rohil_sim.mjcf import wxyz
from rohil_sim.mujoco.arm import FINGERS, reach
from rohil_sim.panda import READY_JOINTS
from rohil_workcell import panda
from rohil_workcell.assembly.facts import FULL_TURN, Facts, Hand, Places, off_symmetry
from rohil_workcell.assembly.jobs import TASK, Job
from rohil_workcell.pose import Pose, rotation_matrix

AREA_M = 0.08
"""Parts and fixtures stand within this of the task frame, along x and y, and at least this far apart."""
BITE_RAD = np.radians(5)
UPRIGHT_TOOL = TASK.reset.pose.pose.rotation


class States(NamedTuple):
    """Live views of MuJoCo's arrays, with the simulation as the first axis."""

    qpos: np.ndarray
    xpos: np.ndarray
    xmat: np.ndarray
    mocap_quat: np.ndarray
    eq_active: np.ndarray


def yaw_quaternion(yaw: np.ndarray) -> np.ndarray:
    return np.stack([np.cos(yaw / 2), 0 * yaw, 0 * yaw, np.sin(yaw / 2)], axis=-1)


class AssemblyScene:
    def __init__(self, job: Job, simulations: int) -> None:
        self.job, self.mjcf = job, assembly_mjcf(job)
        self.model = model = mujoco.MjModel.from_xml_string(self.mjcf)
        self.setpoint = model.body("setpoint").mocapid[0]
        self._parts = np.array([model.joint(name).qposadr + np.arange(7) for name in job.part_names])
        self._fixtures = [model.body(name).mocapid[0] for name in job.fixture_names]
        self._bodies = [[model.body(name).id for name in names] for names in (job.part_names, job.fixture_names)]
        bolts = job.fixture_names if job.kit.turns else []
        self._threads = np.array([model.joint(f"{name}_turn").qposadr[0] for name in bolts], int)
        self._welds = [model.equality(name).id for name in bolts]
        self._last_yaw = np.full((simulations, job.pairs), np.nan)
        data = mujoco.MjData(model)
        data.qpos[:7] = READY_JOINTS
        reach(model, data, TASK_FRAME @ TASK.reset.pose.pose)
        self._home = data.qpos[:7].copy()

    def facts(self, states: States, hand: Hand, closing: np.ndarray) -> Facts:
        turned = states.qpos[:, self._threads] if self.job.kit.turns else np.zeros(self._last_yaw.shape)
        parts, fixtures = (_places(states, bodies) for bodies in self._bodies)
        return Facts(self.job.kit, hand, closing, parts, fixtures, turned)

    def advance_threads(self, states: States, facts: Facts) -> None:
        """Once a period. A seated nut bites when it is turned clockwise, and comes free when it is turned back."""
        if not self.job.kit.turns:
            return
        yaw, welded = facts.parts.yaw, states.eq_active[:, self._welds] > 0
        turned, step = states.qpos[:, self._threads], off_symmetry(self._last_yaw - yaw, 1)
        bites = ~welded & facts.seated & (step > BITE_RAD / 2)
        self._last_yaw = np.where(facts.seated, yaw, np.nan)
        states.eq_active[:, self._welds] = bites | (welded & (turned > BITE_RAD / 4))
        for simulation, pair in zip(*np.nonzero(bites), strict=True):
            angle, thread = step[simulation, pair], self._threads[pair]
            states.qpos[simulation, thread : thread + 2] = angle, angle * PITCH_M / FULL_TURN
            states.mocap_quat[simulation, self._fixtures[pair]] = yaw_quaternion(yaw[simulation, pair] + angle)

    def stage(self, data: mujoco.MjData, simulation: int, rng: np.random.Generator) -> None:
        """Put `data` at a random start of the job."""
        mujoco.mj_resetData(self.model, data)
        self._last_yaw[simulation] = np.nan
        spots = _scatter(2 * self.job.pairs, rng)
        parts, fixtures = spots[::2], spots[1::2]
        tool, parts[0], grips = self._start(parts[0], fixtures[0], rng)
        for coordinates, part in zip(self._parts, parts, strict=True):
            data.qpos[coordinates] = [*TASK_FRAME.position + part[:3], *yaw_quaternion(part[3])]
        data.mocap_pos[self._fixtures] = TASK_FRAME.position + fixtures[:, :3]
        data.mocap_quat[self._fixtures] = yaw_quaternion(fixtures[:, 3])
        pose = Pose(TASK_FRAME.position + tool[:3], rotation_matrix([0, 0, tool[3]]) @ UPRIGHT_TOOL)
        data.qpos[:7] = self._home
        reach(self.model, data, pose, rate=1, iterations=4)
        data.mocap_pos[self.setpoint], data.mocap_quat[self.setpoint] = pose.position, wxyz(pose)
        data.qpos[FINGERS] = (self.job.kit.width_m - 0.0002 if grips else panda.GRIPPER_WIDTH_M) / 2
        data.ctrl[:2] = 0 if grips else panda.GRIPPER_WIDTH_M / 2

    def _start(
        self, part: np.ndarray, fixture: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray, bool]:
        """The tool and the first part, as x, y, z and yaw, and whether the hand holds it.

        Each covers the ways in which the skill before may end.
        """
        kit, action = self.job.kit, self.job.actions[0]
        tool = np.append(rng.uniform(-AREA_M, AREA_M, 2), [rng.uniform(0.07, 0.13), rng.uniform(-0.9, 0.9)])
        seat = fixture + np.array([0, 0, kit.mouth_m - kit.seat_m, 0])
        if action == "pick":
            if rng.random() < 0.25:  # It has just let go of another part.
                tool[:3] = seat[:3] + np.array([0, 0, kit.grasp_m])
            return tool, part, False
        if action == "screw":
            tool[3] *= 1.6
        grips = action != "screw" or rng.random() < 0.5
        slip = rng.uniform(-1, 1) * 0.004 * np.array([np.cos(tool[3]), np.sin(tool[3]), 0, 0])
        slip[2] = kit.grasp_m + rng.uniform(-0.003, 0.003)
        if action == "place":
            tool[:3] = part[:3] + np.array([0, 0, kit.grasp_m + rng.uniform(0.02, 0.09)])
            tool[:2] += rng.uniform(-0.01, 0.01, 2)
        elif action == "insert":
            tool[:3] = fixture[:3] + slip[:3] + rng.uniform([-0.012, -0.012, 0.002], [0.012, 0.012, 0.025])
            tool[2] += kit.mouth_m
        else:
            tool[:3] = seat[:3] + slip[:3]
        part = tool - slip
        if not grips:
            tool += rng.uniform([-0.008, -0.008, -0.012, 0], [0.008, 0.008, 0.02, 0])
            part[3] = rng.uniform(-np.pi, np.pi)
        return tool, part, grips


def _scatter(count: int, rng: np.random.Generator) -> np.ndarray:
    while pdist(spots := rng.uniform(-AREA_M, AREA_M, (count, 2))).min() < AREA_M:
        pass
    return np.column_stack([spots, np.zeros(count), rng.uniform(-np.pi, np.pi, count)])


def _places(states: States, bodies: list[int]) -> Places:
    positions = states.xpos[:, bodies] - TASK_FRAME.position
    return Places.of(positions, states.xmat[:, bodies].reshape(*positions.shape, 3))
