"""Without Isaac Gym: its assets, controller and thread against MuJoCo, and its calls against the stubs."""

import re
import socket
import subprocess
import sys
from importlib.metadata import distribution
from itertools import combinations
from pathlib import Path

import mujoco
import numpy as np
import pytest
from scipy.spatial import ConvexHull

import rohil_worker
from rohil_sim.assembly.scene import AssemblyScene, yaw_quaternion
from rohil_sim.isaacgym.assets import arm_of, export, fingers_of, threads_of
from rohil_sim.isaacgym.lights import directional
from rohil_sim.lighting.conditions import load_lights
from rohil_sim.mujoco.arm import tool_jacobian
from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.physics.benches import FIELDS, row_fields
from rohil_sim.scenes import SCENES
from rohil_sim.view import Shining
from rohil_workcell.assembly.jobs import job_named
from rohil_workcell.bench import load_bench
from rohil_workcell.task import load_task
from rohil_worker import mechanics
from rohil_worker.link import Link, row_type

KEEP_ALL = '<mujoco><compiler fusestatic="false" discardvisual="false"/></mujoco>'


def staged(name):
    if name in SCENES:
        world = MujocoWorld(load_task(name), load_bench(None))
        return world.model, world.data
    scene = AssemblyScene(job_named(name), 1)
    scene.stage(data := mujoco.MjData(scene.model), 0, np.random.default_rng(0))
    return scene.model, data


def rows_of(model, data):
    mujoco.mj_forward(model, data)
    rows = np.zeros(1, row_type(row_fields(model)))
    for name in FIELDS:
        rows[name][0] = getattr(data, name)
    return rows


def extent(model, data, geoms):
    """The box around those geoms, in the world."""
    points = []
    for geom in geoms:
        if model.geom_type[geom] == mujoco.mjtGeom.mjGEOM_MESH:
            mesh = model.mesh(model.geom_dataid[geom])
            own = model.mesh_vert[mesh.vertadr[0] :][: mesh.vertnum[0]]
        else:
            own = surface(model.geom_type[geom], model.geom_size[geom])
        points.append(own @ data.geom_xmat[geom].reshape(3, 3).T + data.geom_xpos[geom])
    return np.array([np.vstack(points).min(0), np.vstack(points).max(0)])


def surface(kind, size):
    ways = np.random.default_rng(0).normal(size=(3000, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    rim = ways[:, :2] / np.linalg.norm(ways[:, :2], axis=1, keepdims=True)
    ends = np.sign(ways) * [0, 0, size[1]]
    shapes = {"BOX": np.sign(ways) * size, "SPHERE": ways * size[0], "ELLIPSOID": ways * size}
    shapes |= {"CAPSULE": ways * size[0] + ends, "CYLINDER": np.pad(rim * size[0], [(0, 0), (0, 1)]) + ends}
    return shapes[mujoco.mjtGeom(kind).name.removeprefix("mjGEOM_")]


@pytest.mark.parametrize("name", [*SCENES, "nut_pick_place_pick_place", "peg_insert"])
def test_each_urdf_is_the_same_mechanism_when_mujoco_reads_it_back(name, tmp_path):
    model, data = staged(name)
    scene = export(model, tmp_path)
    for joint in (joint for actor in scene["actors"] for joint in actor["joints"].values()):
        data.qpos[joint["qpos"]] += 0.003 * (joint["qpos"] % 5)
    mujoco.mj_forward(model, data)
    assert scene["actors"][0]["name"] == "link1"
    for actor in scene["actors"]:
        file = tmp_path / actor["file"]
        file.write_text(file.read_text().replace("<link", f"{KEEP_ALL}<link", 1))
        spec = mujoco.MjSpec.from_file(str(file))
        root = spec.worldbody.first_body()
        root.pos, root.quat = (getattr(data, key)[int(root.name[4:])] for key in ("xpos", "xquat"))
        copy = spec.compile()
        posed = mujoco.MjData(copy)
        for joint, about in actor["joints"].items():
            posed.joint(joint).qpos = data.qpos[about["qpos"]]
        mujoco.mj_kinematics(copy, posed)
        assert copy.nbody <= 65
        for link, about in actor["links"].items():
            if about["is_frame"]:
                np.testing.assert_allclose(posed.body(link).xmat, data.xmat[about["body"]], atol=1e-6)
                pieces = [
                    copy.body(each).id for each in actor["pieces"] if actor["links"][each]["body"] == about["body"]
                ]
                if pieces and about["body"]:
                    wanted = extent(model, data, np.flatnonzero(model.geom_bodyid == about["body"]))
                    found = extent(copy, posed, np.flatnonzero(np.isin(copy.geom_bodyid, pieces)))
                    np.testing.assert_allclose(found, wanted, atol=0.04 * np.ptp(wanted, axis=0).max())

    pieces = [piece for actor in scene["actors"] for piece in actor["pieces"].values() if any(piece["kind"][1:])]
    for one, other in combinations(pieces, 2):
        collide = one["kind"][1] & other["kind"][2] or other["kind"][1] & one["kind"][2]
        assert one["kind"] == other["kind"] or bool(collide) != bool(one["filter"] & other["filter"])
    for file in tmp_path.glob("*.obj"):
        rows = [line.split() for line in file.read_text().splitlines()]
        points, faces = (np.array([row[1:] for row in rows if row[0] == kind], float) for kind in "vf")
        assert len(points) <= 64
        volume = np.linalg.det(points[faces.astype(int) - 1]).sum() / 6
        assert volume == pytest.approx(ConvexHull(points).volume, rel=1e-3)

    ours, theirs = map(Link, socket.socketpair())
    ours.send(scene)
    assert theirs.receive()["arm"]["stiffness"].tolist() == scene["arm"]["stiffness"].tolist()


def test_its_controller_gives_the_torques_of_mujocos_actuators():
    model, data = staged("nut_pick")
    rng = np.random.default_rng(0)
    data.qpos[:7] += rng.normal(0, 0.004, 7)
    data.qvel[:7], model.jnt_actgravcomp[:] = rng.normal(0, 0.05, 7), 0
    rows, arm = rows_of(model, data), arm_of(model)
    torques, twist = mechanics.impedance(rows, arm)
    np.testing.assert_allclose(torques[0], data.qfrc_actuator[:7], atol=2e-3)
    np.testing.assert_allclose(twist[0, :3], data.sensordata, atol=1e-9)
    np.testing.assert_allclose(mechanics.passive_torques(rows, arm)[0], (data.qfrc_spring + data.qfrc_damper)[:7])

    jacobian = mechanics.arm_jacobian(rows["xpos"], rows["xmat"], arm["links"], rows["xpos"][:, arm["tool"]])
    np.testing.assert_allclose(jacobian[0], tool_jacobian(model, data), atol=1e-9)


def test_its_estimate_of_contact_and_its_grip_are_mujocos():
    model, data = staged("peg_insert")
    data.mocap_pos[0, 2] -= 0.06
    mujoco.mj_step(model, data, 40)
    rows, arm, mass = rows_of(model, data), arm_of(model), np.zeros((model.nv, model.nv))
    mujoco.mj_fullM(model, data, mass)
    applied = mechanics.impedance(rows, arm)[0] + mechanics.passive_torques(rows, arm)
    felt = mechanics.external_torques(mass[:7, :7], data.qacc[None, :7], applied)[0]
    assert abs(data.qfrc_constraint[:7]).max() > 5
    np.testing.assert_allclose(felt, data.qfrc_constraint[:7], atol=0.3)
    fingers = fingers_of(model)
    pressing = fingers["drive"] * (mechanics.finger_targets(rows, fingers) - data.qpos[7:9].mean())
    assert pressing == pytest.approx(data.actuator_force[:1])


def test_its_thread_puts_a_turned_nut_where_mujocos_weld_is_at_rest():
    model, data = staged("nut_screw")
    [thread], rows = threads_of(model), rows_of(model, data)
    nut, before = thread["nut_qpos"], rows["qpos"].copy()
    mechanics.follow_thread(rows, thread)
    np.testing.assert_array_equal(rows["qpos"], before)
    rows["eq_active"][:, thread["weld"]], rows["mocap_quat"][:, thread["bolt_mocap"]] = (
        True,
        yaw_quaternion(np.array(1.0)),
    )
    for turned in np.arange(0.5, 5, 0.5):
        rows["qpos"][:, nut + 3 : nut + 7] = yaw_quaternion(np.array(1 - turned))
        mechanics.follow_thread(rows, thread)
    assert rows["qpos"][0, thread["runner_qpos"]] == pytest.approx(4.5)
    data.qpos, data.mocap_quat, data.eq_active = rows["qpos"][0], rows["mocap_quat"][0], rows["eq_active"][0]
    mujoco.mj_forward(model, data)
    assert data.ne >= 7
    np.testing.assert_allclose(data.efc_pos[: data.ne], 0, atol=1e-9)


def test_its_lights_blend_from_the_source_to_the_target():
    model, _ = staged("usb_insertion")
    for lighting in load_lights("test").values():
        source, half, full = (directional(model, Shining(lighting, shift, np.zeros(3), 1, 0)) for shift in (0, 0.5, 1))
        np.testing.assert_allclose(half["ambient"], np.add(source["ambient"], full["ambient"]) / 2)
        assert len(half["suns"]) <= 4
        assert all(way[2] > 0 for _, way in half["suns"])
        assert source["suns"][0] != full["suns"][0]


def test_its_calls_fit_the_published_stubs(tmp_path):
    stubs = Path(distribution("isaacgym-stubs").locate_file("isaacgym-stubs/gymapi.pyi")).read_text()
    (package := tmp_path / "isaacgym").mkdir()
    # As published, they name a method `lambda`, and misuse NumPy's types.
    (package / "gymapi.pyi").write_text("# mypy: ignore-errors\n" + re.sub(r"\blambda\b", "lambda_", stubs))
    (package / "__init__.pyi").write_text("from typing import Any\ngymtorch: Any\n")
    source = Path(rohil_worker.__file__).with_name("isaac.py").read_text()
    (tmp_path / "right.py").write_text(source)
    (tmp_path / "wrong.py").write_text(source.replace("gym.simulate(sim)", "gym.simulate(sim, 1)"))
    command = [
        sys.executable,
        "-m",
        "mypy",
        "--follow-imports=silent",
        "--ignore-missing-imports",
        "right.py",
        "wrong.py",
    ]
    found = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert 'Too many arguments for "simulate"' in found
    assert "right.py" not in found
