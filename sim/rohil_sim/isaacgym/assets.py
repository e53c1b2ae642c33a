"""A bench's MJCF, as MuJoCo compiled it, in Isaac Gym's terms: a URDF for each actor, and where its numbers lie.

Isaac Gym's own MJCF importer takes one articulation, and no inline meshes or mocap bodies.
"""

from collections import defaultdict
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import tostring

import mujoco
import numpy as np
from scipy.spatial.transform import Rotation

from rohil_sim.isaacgym.shapes import Geom, corners, filters, hull_as_obj
from rohil_sim.mjcf import Element, add
from rohil_sim.panda import arm_links
from rohil_workcell import panda

Joint = mujoco.mjtJoint
TOKEN_KG, TOKEN_KG_M2 = 1e-3, 1e-7
"""Of a link that only carries shapes, or joins two joints."""
RUNNER_STIFFNESS, FINGER_STIFFNESS, NO_LIMIT = 1e6, 3e4, 1e4
PART_FRICTION = 0.2
TABLE_M = (2, 2, 0.001)


def export(model: mujoco.MjModel, folder: Path) -> dict[str, Any]:
    roots = [body for body in range(1, model.nbody) if not model.body_parentid[body]]
    actors = [_Actor(model, root, folder).description for root in roots if root != model.body("setpoint").id]
    pieces = [piece for actor in actors for piece in actor["pieces"].values()]
    kinds = sorted({piece["kind"] for piece in pieces if any(piece["kind"][1:])})
    masks = dict(zip(kinds, filters(kinds), strict=True))
    for piece in pieces:
        piece["filter"] = masks.get(piece["kind"], 0)
    return {
        "folder": str(folder),
        "timestep": model.opt.timestep,
        "ground_friction": _friction(model, np.flatnonzero(model.geom_type == Geom.mjGEOM_PLANE)[0]),
        "actors": actors,
        "arm": arm_of(model),
        "fingers": fingers_of(model),
        "threads": threads_of(model),
    }


def arm_of(model: mujoco.MjModel) -> dict[str, Any]:
    return {
        "links": arm_links(model),
        "tool": model.body("tool").id,
        "setpoint": model.body("setpoint").mocapid[0],
        "stiffness": np.repeat([panda.STIFFNESS_N_PER_M, panda.STIFFNESS_NM_PER_RAD], 3),
        "damping": np.repeat([panda.DAMPING_NS_PER_M, panda.DAMPING_NMS_PER_RAD], 3),
        "max_torque": panda.JOINT_TORQUE_NM,
        "joint_stiffness": model.jnt_stiffness[:7],
        "armature": model.dof_armature[:7],
        "joint_rest": model.qpos_spring[:7],
        "joint_damping": model.dof_damping[:7],
    }


def fingers_of(model: mujoco.MjModel) -> dict[str, float]:
    motor = model.actuator(0)
    return {"stiffness": motor.gainprm[0], "force": motor.forcerange[1], "drive": FINGER_STIFFNESS}


def threads_of(model: mujoco.MjModel) -> list[dict[str, Any]]:
    threads = []
    for weld in np.flatnonzero(model.eq_type == mujoco.mjtEq.mjEQ_WELD):
        runner, nut = (model.body(model.site_bodyid[site[weld]]) for site in (model.eq_obj1id, model.eq_obj2id))
        turn, free, tendon = (
            model.joint(runner.jntadr[0]),
            model.joint(nut.jntadr[0]),
            model.tendon(model.equality(weld).name),
        )
        places = {"runner_qpos": turn.qposadr[0], "nut_qpos": free.qposadr[0], "nut_dof": free.dofadr[0]}
        sizes = {
            "seat_m": runner.pos[2],
            "max_turn": turn.range[1],
            "metres_per_radian": -model.wrap_prm[model.tendon_adr[tendon.id]],
        }
        threads.append({"weld": weld, "bolt_mocap": model.body_mocapid[runner.parentid[0]]} | places | sizes)
    return threads


class _Actor:
    """A body under the world, with all below it. The arm's also carries what is fixed to the world."""

    def __init__(self, model: mujoco.MjModel, root: int, folder: Path) -> None:
        self._model, self._root, self._folder = model, root, folder
        body, self._urdf = model.body(root), Element("robot", name=model.body(root).name)
        free = (
            model.joint(body.jntadr[0])
            if body.jntnum[0] and model.jnt_type[body.jntadr[0]] == Joint.mjJNT_FREE
            else None
        )
        self.description: dict[str, Any] = {
            "name": body.name,
            "file": f"{body.name}.urdf",
            "mocap": body.mocapid[0] if body.mocapid[0] >= 0 else None,
            "qpos": free.qposadr[0] if free else None,
            "dof": free.dofadr[0] if free else None,
            **{key: {} for key in ("joints", "links", "pieces")},
        }
        if free or body.mocapid[0] >= 0:
            self._add_body(root, model.dof_armature[free.dofadr[0] + 3] if free else 0)
        else:
            self._add_body(0)
        (folder / self.description["file"]).write_bytes(tostring(self._urdf))

    def _add_body(self, body: int, added_inertia: float = 0) -> None:
        model, name = self._model, f"body{body}"
        inertia = Rotation.from_quat(model.body_iquat[body], scalar_first=True).as_matrix()
        inertia = inertia * (model.body_inertia[body] + added_inertia) @ inertia.T
        self._add_link(name, body, model.body_mass[body], model.body_ipos[body], inertia)
        self._add_pieces(body)
        children = np.flatnonzero(model.body_parentid == body).tolist() if body else [self._root]
        for child in children:
            self._attach(child, name)
            self._add_body(child)

    def _attach(self, body: int, parent: str) -> None:
        """URDF allows one joint between two links."""
        model, origin = self._model, _origin(self._model.body_pos[body], self._model.body_quat[body])
        own = range(model.body_jntadr[body], model.body_jntadr[body] + model.body_jntnum[body])
        # A bolt's runner is round, and PhysX would wrap its angle at a full turn. So the rows alone keep that.
        joints = [joint for joint in own if not model.joint(joint).name.endswith("_turn")]
        if not joints:
            self._add_joint(f"fixed{body}", "fixed", parent, f"body{body}", origin)
        for joint in joints:
            child = f"body{body}" if joint == joints[-1] else self._add_link(f"between{joint}", body)
            kind = "prismatic" if model.jnt_type[joint] == Joint.mjJNT_SLIDE else "revolute"
            element, drive = self._add_joint(f"joint{joint}", kind, parent, child, origin), self._drive(joint)
            lower, upper = model.jnt_range[joint] if model.jnt_limited[joint] else (-1, 1)
            add(element, "axis", xyz=model.jnt_axis[joint])
            add(element, "limit", lower=lower, upper=upper, effort=drive["effort"], velocity=drive["velocity"])
            self.description["joints"][f"joint{joint}"], parent, origin = drive, child, {}

    def _drive(self, joint: int) -> dict[str, Any]:
        model = self._model
        qpos, dof, name = model.jnt_qposadr[joint], model.jnt_dofadr[joint], model.joint(joint).name
        drive = {"role": "spring", "qpos": qpos, "dof": dof, "armature": model.dof_armature[dof]}
        drive |= {
            "stiffness": model.jnt_stiffness[joint],
            "damping": model.dof_damping[dof],
            "rest": model.qpos_spring[qpos],
        }
        drive |= {"effort": NO_LIMIT, "velocity": 10}
        motors = np.flatnonzero(
            (model.actuator_trntype == mujoco.mjtTrn.mjTRN_JOINT) & (model.actuator_trnid[:, 0] == joint)
        )
        if name in panda.JOINT_NAMES:
            return drive | {"role": "arm", "stiffness": 0, "damping": 0}
        if motors.size:
            damping = drive["damping"] - model.actuator(motors[0]).biasprm[2]
            return drive | {"role": "finger", "stiffness": FINGER_STIFFNESS, "damping": damping}
        if name.endswith("_sink"):
            return drive | {"role": "runner", "stiffness": RUNNER_STIFFNESS, "damping": RUNNER_STIFFNESS / 100}
        return drive

    def _add_pieces(self, body: int) -> None:
        """Colour, friction and filter are set by link, so geoms that differ in them get links of their own."""
        model, alike = self._model, defaultdict(list)
        for geom in np.flatnonzero(model.geom_bodyid == body).tolist():
            plane = model.geom_type[geom] == Geom.mjGEOM_PLANE  # Isaac Gym's ground collides in its place.
            kind = (
                self._root,
                *((0, 0) if plane else (int(model.geom_contype[geom]), int(model.geom_conaffinity[geom]))),
            )
            alike[kind, _color(model, geom), _friction(model, geom)].append(geom)
        for (kind, color, friction), geoms in alike.items():
            name = self._add_link(f"piece{geoms[0]}", body)
            link = self._urdf[-1]
            self._add_joint(f"holds{geoms[0]}", "fixed", f"body{body}", name, {})
            self.description["pieces"][name] = {"kind": kind, "color": color, "friction": friction}
            for geom in geoms:
                for role in ["visual"] * int(model.geom_group[geom] < 3) + ["collision"] * any(kind[1:]):
                    add(shape := add(link, role), "origin", **_origin(model.geom_pos[geom], model.geom_quat[geom]))
                    self._add_shape(add(shape, "geometry"), geom)

    def _add_shape(self, geometry: Element, geom: int) -> None:
        kind, size = self._model.geom_type[geom], self._model.geom_size[geom]
        if kind in (int(Geom.mjGEOM_BOX), int(Geom.mjGEOM_PLANE)):
            add(geometry, "box", size=2 * size if kind == Geom.mjGEOM_BOX else TABLE_M)
        elif kind == Geom.mjGEOM_SPHERE:
            add(geometry, "sphere", radius=size[0])
        else:
            (self._folder / f"geom{geom}.obj").write_text(hull_as_obj(corners(self._model, geom)))
            add(geometry, "mesh", filename=f"geom{geom}.obj")

    def _add_link(self, name: str, body: int, mass: float = 0, center: Any = (0, 0, 0), inertia: Any = 0) -> str:
        inertial, inertia = add(add(self._urdf, "link", name=name), "inertial"), inertia + TOKEN_KG_M2 * np.eye(3)
        add(inertial, "origin", xyz=center)
        add(inertial, "mass", value=max(mass, TOKEN_KG))
        add(inertial, "inertia", **{f"i{'xyz'[a]}{'xyz'[b]}": inertia[a, b] for a in range(3) for b in range(a, 3)})
        self.description["links"][name] = {"body": body, "is_frame": name == f"body{body}"}
        return name

    def _add_joint(self, name: str, kind: str, parent: str, child: str, origin: dict[str, Any]) -> Element:
        joint = add(self._urdf, "joint", name=name, type=kind)
        add(joint, "parent", link=parent)
        add(joint, "child", link=child)
        add(joint, "origin", **origin)
        return joint


def _friction(model: mujoco.MjModel, geom: int) -> float:
    """In MuJoCo a geom with priority sets the friction, and PhysX takes the mean. This matches against a part."""
    own = float(model.geom_friction[geom, 0])
    return 2 * own - PART_FRICTION if model.geom_priority[geom] else own


def _origin(position: np.ndarray, quaternion: np.ndarray) -> dict[str, Any]:
    angles = Rotation.from_quat(quaternion, scalar_first=True).as_euler("xyz", suppress_warnings=True)
    return {"xyz": position, "rpy": angles}


def _color(model: mujoco.MjModel, geom: int) -> tuple[float, ...]:
    """A pattern becomes its mean."""
    material = model.geom_matid[geom]
    color = (model.mat_rgba[material] if material >= 0 else model.geom_rgba[geom])[:3]
    if material >= 0 and (texture := model.mat_texid[material].max()) >= 0:
        color = color * model.texture(texture).data.mean(axis=(0, 1))[:3] / 255
    return tuple(color.tolist())
