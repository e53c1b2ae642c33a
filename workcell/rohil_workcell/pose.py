"""Rigid transforms. SI units; quaternions are xyzw."""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation


def rotation_matrix(rotation_vector: ArrayLike) -> np.ndarray:
    return Rotation.from_rotvec(np.array(rotation_vector, dtype=float)).as_matrix()


def rotation_vector(matrix: np.ndarray) -> np.ndarray:
    return Rotation.from_matrix(matrix, assume_valid=True).as_rotvec()


def rotate_spatial(rotation: np.ndarray, spatial: np.ndarray) -> np.ndarray:
    """A twist or wrench about the same point, in other axes. Neither half leaks into the other."""
    return (spatial.reshape(2, 3) @ rotation.T).ravel()


def limit_norm(vector: np.ndarray, limit: float) -> np.ndarray:
    norm = float(np.linalg.norm(vector))
    return vector if norm <= limit else vector * (limit / norm)


@dataclass(frozen=True, eq=False)
class Pose:
    """Where a child frame lies in its parent. `parent_from_a @ a_from_b` is `parent_from_b`."""

    position: np.ndarray = field(default_factory=lambda: np.zeros(3))
    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))

    @classmethod
    def from_quaternion(cls, position: ArrayLike, xyzw: ArrayLike) -> Self:
        """Raises ValueError for a quaternion that is zero or NaN."""
        return cls(np.array(position, dtype=float), Rotation.from_quat(xyzw).as_matrix())

    @classmethod
    def from_vector(cls, vector: ArrayLike) -> Self:
        """From a position followed by a rotation vector."""
        values = np.array(vector, dtype=float)
        return cls(values[:3], rotation_matrix(values[3:]))

    @classmethod
    def from_matrix(cls, matrix: np.ndarray) -> Self:
        return cls(matrix[:3, 3].copy(), matrix[:3, :3].copy())

    @property
    def quaternion(self) -> np.ndarray:
        return Rotation.from_matrix(self.rotation, assume_valid=True).as_quat()

    @property
    def vector(self) -> np.ndarray:
        return np.concatenate([self.position, rotation_vector(self.rotation)])

    @property
    def matrix(self) -> np.ndarray:
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.rotation, self.position
        return matrix

    def __matmul__(self, child: "Pose") -> "Pose":
        return Pose(self.position + self.rotation @ child.position, self.rotation @ child.rotation)

    def inverse(self) -> "Pose":
        return Pose(-self.rotation.T @ self.position, self.rotation.T)

    def is_finite(self) -> bool:
        return bool(np.isfinite(self.position).all() and np.isfinite(self.rotation).all())

    def error_to(self, goal: "Pose") -> np.ndarray:
        """The translation and rotation vector, in the parent's axes, that `moved` turns into `goal`."""
        turn = rotation_vector(goal.rotation @ self.rotation.T)
        return np.concatenate([goal.position - self.position, turn])

    def moved(self, delta: np.ndarray) -> "Pose":
        """Shifted, and turned about its own origin, along the parent's axes."""
        return Pose(self.position + delta[:3], rotation_matrix(delta[3:]) @ self.rotation)

    def distance_to(self, goal: "Pose") -> tuple[float, float]:
        """Metres and radians."""
        error = self.error_to(goal)
        return float(np.linalg.norm(error[:3])), float(np.linalg.norm(error[3:]))

    def towards(self, goal: "Pose", max_m: float, max_rad: float) -> "Pose":
        """The pose nearest to `goal` within the given distance and angle of this one."""
        error = self.error_to(goal)
        position = self.position + limit_norm(error[:3], max_m)
        if np.linalg.norm(error[3:]) <= max_rad:
            return Pose(position, goal.rotation)
        return Pose(position, rotation_matrix(limit_norm(error[3:], max_rad)) @ self.rotation)
