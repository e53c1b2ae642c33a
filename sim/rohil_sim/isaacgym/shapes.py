"""A compiled model's geoms, as the shapes and collision filters that PhysX has."""

from collections.abc import Sequence
from itertools import combinations

import mujoco
import numpy as np
from scipy.spatial import ConvexHull

Geom = mujoco.mjtGeom
SIDES = 12
"""Of anything round. PhysX's GPU hulls have at most 64 corners."""
FILTER_BITS = 31


def corners(model: mujoco.MjModel, geom: int) -> np.ndarray:
    """Of a hull around a geom that is neither a box nor a sphere, in its own frame."""
    kind, size = model.geom_type[geom], model.geom_size[geom]
    if kind == Geom.mjGEOM_MESH:
        mesh = model.geom_dataid[geom]
        return model.mesh_vert[model.mesh_vertadr[mesh] :][: model.mesh_vertnum[mesh]]
    if kind == Geom.mjGEOM_CYLINDER:
        return np.vstack([_ring(2 * SIDES, size[0], height) for height in (-size[1], size[1])])
    dome = np.vstack([_ring(SIDES, 1, 0), _ring(SIDES, 0.5**0.5, 0.5**0.5), [0, 0, 1]])
    upper = dome * size if kind == Geom.mjGEOM_ELLIPSOID else dome * size[0] + [0, 0, size[1]]
    return np.vstack([upper, upper * [1, 1, -1]])


def hull_as_obj(points: np.ndarray) -> str:
    hull = ConvexHull(points := np.unique(points, axis=0))
    a, b, c = np.moveaxis(points[hull.simplices], 1, 0)
    outward = np.vecdot(np.cross(b - a, c - a), hull.equations[:, :3]) > 0
    faces = np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1]) + 1
    parts = {"v": points, "f": faces}
    return "".join(f"{kind} {x} {y} {z}\n" for kind, rows in parts.items() for x, y, z in rows)


def filters(kinds: Sequence[tuple[int, int, int]]) -> list[int]:
    """A kind of geom is its actor, contype and conaffinity. Two that share a bit of their filters never collide."""

    def collide(one: int, other: int) -> bool:
        return bool(kinds[one][1] & kinds[other][2] or kinds[other][1] & kinds[one][2])

    groups: list[set[int]] = []
    for pair in combinations(range(len(kinds)), 2):
        if not (collide(*pair) or any(group.issuperset(pair) for group in groups)):
            groups.append(group := set(pair))
            for other in range(len(kinds)):
                if not any(collide(other, member) for member in group - {other}):
                    group.add(other)
    groups += [{index} for index in range(len(kinds)) if not any(index in group for group in groups)]
    if len(groups) > FILTER_BITS:
        raise ValueError(f"the bench's collisions need {len(groups)} filter bits, and PhysX has {FILTER_BITS}")
    return [sum(1 << bit for bit, group in enumerate(groups) if index in group) for index in range(len(kinds))]


def _ring(count: int, radius: float, height: float) -> np.ndarray:
    angles = 2 * np.pi * np.arange(count) / count
    return np.column_stack([radius * np.cos(angles), radius * np.sin(angles), np.full(count, height)])
