"""The arm's impedance and the nut's thread, for an engine that has neither.

They work on rows in MuJoCo's layout, one for each bench. Quaternions are wxyz.
"""

from __future__ import annotations

import numpy as np


def matrices(quaternions: np.ndarray) -> np.ndarray:
    w, x, y, z = np.moveaxis(quaternions, -1, 0)
    halves = [
        [0.5 - y * y - z * z, x * y - w * z, x * z + w * y],
        [x * y + w * z, 0.5 - x * x - z * z, y * z - w * x],
        [x * z - w * y, y * z + w * x, 0.5 - x * x - y * y],
    ]
    return 2 * np.moveaxis(np.array(halves), (0, 1), (-2, -1))


def arm_jacobian(xpos: np.ndarray, xmat: np.ndarray, links: list[int], point: np.ndarray) -> np.ndarray:
    """Benches × 6 × joints. Each link turns about its own z."""
    axes = xmat[:, links, 2::3]
    return np.concatenate([np.cross(axes, point[:, None] - xpos[:, links]), axes], axis=2).swapaxes(1, 2)


def impedance(rows: np.ndarray, arm: dict) -> tuple[np.ndarray, np.ndarray]:
    """The joint torques that pull the tool to its set point, and the tool's twist."""
    position, rotation = rows["xpos"][:, arm["tool"]], rows["xmat"][:, arm["tool"]].reshape(-1, 3, 3)
    jacobian = arm_jacobian(rows["xpos"], rows["xmat"], arm["links"], position)
    twist = (jacobian @ rows["qvel"][:, :7, None])[..., 0]
    turn = matrices(rows["mocap_quat"][:, arm["setpoint"]]) @ rotation.swapaxes(1, 2)
    # The leash keeps this angle small, so its sine serves.
    angle = (turn[:, [2, 0, 1], [1, 2, 0]] - turn[:, [1, 2, 0], [2, 0, 1]]) / 2
    error = np.concatenate([rows["mocap_pos"][:, arm["setpoint"]] - position, angle], axis=1)
    wrench = arm["stiffness"] * error - arm["damping"] * twist
    return np.clip((wrench[:, None] @ jacobian)[:, 0], -arm["max_torque"], arm["max_torque"]), twist


def passive_torques(rows: np.ndarray, arm: dict) -> np.ndarray:
    springs = arm["joint_stiffness"] * (arm["joint_rest"] - rows["qpos"][:, :7])
    return rows["qfrc_applied"][:, :7] + springs - arm["joint_damping"] * rows["qvel"][:, :7]


def external_torques(mass: np.ndarray, acceleration: np.ndarray, applied: np.ndarray) -> np.ndarray:
    """What the surroundings must have added, as the robot itself estimates it. At our speeds Coriolis terms are small.

    PhysX's contact forces would not do: they leave out friction, and where they act.
    """
    return (mass @ acceleration[..., None])[..., 0] - applied


def finger_targets(rows: np.ndarray, fingers: dict) -> np.ndarray:
    """One for both, which keeps a held part centred. It leads them by as much as gives their force."""
    middle = rows["qpos"][:, 7:9].mean(axis=1)
    force = np.clip(fingers["stiffness"] * (rows["ctrl"][:, 0] - middle), -fingers["force"], fingers["force"])
    return middle + force / fingers["drive"]


def follow_thread(rows: np.ndarray, thread: dict) -> None:
    """A nut that has bitten goes back on its helix, as far down as it has been turned clockwise."""
    bitten, nut, runner = rows["eq_active"][:, thread["weld"]], thread["nut_qpos"], thread["runner_qpos"]
    qpos, mocap = rows["qpos"], thread["bolt_mocap"]
    start, turned = _yaw(rows["mocap_quat"][bitten, mocap]), qpos[bitten, runner]
    slip = (start - turned - _yaw(qpos[bitten, nut + 3 : nut + 7]) + np.pi) % (2 * np.pi) - np.pi
    turned = np.clip(turned + slip, 0, thread["max_turn"])
    sunk, half_yaw = turned * thread["metres_per_radian"], (start - turned) / 2
    position = rows["mocap_pos"][bitten, mocap] + np.outer(thread["seat_m"] - sunk, [0, 0, 1])
    qpos[bitten, nut : nut + 7] = np.column_stack([position, np.cos(half_yaw), 0 * sunk, 0 * sunk, np.sin(half_yaw)])
    qpos[bitten, runner : runner + 2] = np.column_stack([turned, sunk])
    rows["qvel"][bitten, thread["nut_dof"] : thread["nut_dof"] + 6] = 0  # So it never spins on by itself.


def _yaw(quaternions: np.ndarray) -> np.ndarray:
    rotation = matrices(quaternions)
    return np.arctan2(rotation[:, 1, 0], rotation[:, 0, 0])
