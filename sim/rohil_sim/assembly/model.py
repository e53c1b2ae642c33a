"""An assembly bench as MJCF, in shapes whose contacts are cheap.

An opening is lined with spheres: they give it a rounded edge, and their contact with a shaft has a closed form.
"""

from itertools import pairwise
from xml.etree.ElementTree import tostring

import numpy as np

from rohil_sim.mjcf import Element, add
from rohil_sim.model import add_materials
from rohil_sim.panda import add_panda
from rohil_workcell import panda
from rohil_workcell.assembly.facts import FULL_TURN
from rohil_workcell.assembly.jobs import TASK, Job
from rohil_workcell.assembly.kits import Kit
from rohil_workcell.pose import Pose
from rohil_workcell.safety import TICK_S

TASK_FRAME = Pose(np.array([0.5, 0, 0]))
TICKS = round(TASK.period_s / TICK_S)
"""Physics steps in a period."""
PITCH_M = 0.002
THREAD_FRICTION_NM, THREAD_DAMPING_NMS = 0.25, 0.1
"""As of a lock nut. A free-running one can be spun down by rubbing it with a fingertip."""
OVERTIGHTEN_RAD = 0.3
"""How much further than tight the nut goes before it stops dead."""
CHAMFER_M = 0.0015
BASE_M = (0.018, 0.01)
"""Radius and height of what a fixture stands on."""
CONTACT = (-1600, -30)
"""Stiffness and damping for each kg, in MuJoCo's signs. Against the arm's mass that is some 15 N/mm."""
STIFF = (0.998, 0.998, 0.001)

# A pair of shapes collides if one's type is in the other's affinity. The higher priority sets the contact.
HAND, SOLID, LINING = 1, 2, 4
_HAND = {"contype": HAND, "conaffinity": 0}
_SOLID = {"contype": SOLID, "conaffinity": HAND | SOLID}
_FIXED = {"contype": 0, "conaffinity": HAND | SOLID, "priority": 2}
_BOLT = {"contype": 0, "conaffinity": HAND | LINING, "priority": 2}
_BORE = {"contype": LINING, "conaffinity": 0, "mass": 0, "group": 3}


def assembly_mjcf(job: Job) -> str:
    model = Element("mujoco", model=job.name)
    add(model, "compiler", angle="radian")
    add(model, "option", timestep=TICK_S, integrator="implicitfast", tolerance=1e-6, cone="elliptic", impratio=10)
    defaults = add(model, "default")
    add(defaults, "geom", friction=0.2, material="steel", solref=CONTACT, solimp=(0.9, *STIFF[1:]))
    add(defaults, "equality", solref=(2 * TICK_S, 1), solimp=STIFF)
    assets, world = add(model, "asset"), add(model, "worldbody")
    add_materials(assets)
    add(world, "geom", type="plane", size=(1, 1, 0.1), material="whiteboard", friction=0.5, **_FIXED)
    _add_arm(model, world)
    for part in job.part_names:
        body = add(world, "body", name=part)
        add(body, "joint", name=part, type="free", armature=1e-4)  # So that a few N·m do not sink it into the pads.
        _add_part(assets, body, job.kit)
    for part, fixture in zip(job.part_names, job.fixture_names, strict=True):
        body = add(world, "body", name=fixture, mocap="true")
        _add_post(body, BASE_M[0], 0, BASE_M[1], **_FIXED)
        if job.kit.turns:
            _add_bolt(model, body, job.kit, part)
        else:
            _add_hole(body, job.kit)
    return tostring(model, encoding="unicode")


def _add_arm(model: Element, world: Element) -> None:
    """With the real hand's pace and force. The safety box keeps all but the hand off the bench."""
    tool = add_panda(model, world, stiction_nm=0)
    for geom in world.findall("body//geom"):
        geom.attrib.update(contype="0", conaffinity="0")
    for geom in tool.iter("geom"):
        geom.attrib.update({key: str(value) for key, value in _HAND.items()}, friction="0.8", priority="1")
        # A pad that bounces or gives lets the part walk out of the grasp.
        geom.attrib.update(solref=f"{2 * TICK_S} 1", solimp=" ".join(map(str, STIFF)))
    for joint in tool.iter("joint"):
        joint.attrib.update(armature="10", damping=str(2 * panda.GRASP_FORCE_N / panda.FINGER_SPEED_M_S))
    for motor in model.findall("actuator/position[@joint]"):
        motor.attrib.update(kp="30000", kv="0", forcerange=f"{-panda.GRASP_FORCE_N} {panda.GRASP_FORCE_N}")
    add(add(model, "equality"), "joint", joint1="left", joint2="right")
    add(add(model, "sensor"), "framelinvel", name="tool_velocity", objtype="site", objname="tool")
    # In a batch nothing else keeps the elbow from drifting.
    world.findall(f".//joint[@name='{panda.JOINT_NAMES[panda.ELBOW_JOINT]}']")[0].set("stiffness", "10")


def _add_part(assets: Element, body: Element, kit: Kit) -> None:
    name, half, middle = body.attrib["name"], kit.width_m / 2, (0, 0, kit.height_m / 2)
    solid = {"density": kit.density_kg_m3, **_SOLID}
    if kit.sides == 4:
        add(body, "geom", type="box", size=(half, half, kit.height_m / 2), pos=middle, **solid)
    elif kit.sides:
        corners = _ring(kit.sides, half / np.cos(np.pi / kit.sides))
        add(assets, "mesh", name=name, vertex=[(x, y, z) for x, y in corners for z in (0, kit.height_m)])
        add(body, "geom", type="mesh", mesh=name, **solid)
    else:
        _add_post(body, half, 0, kit.height_m, **solid)
    if kit.turns:
        add(body, "site", name=name, group=4)
        _add_lining(body, kit, (kit.lead_in_m, kit.height_m - kit.lead_in_m), **_BORE)


def _add_bolt(model: Element, body: Element, kit: Kit, nut: str) -> None:
    """Real threads cost forty times as much. A nut that bites is welded to a runner that turns and sinks with it."""
    name, radius = body.attrib["name"], kit.shaft_m / 2
    _add_post(body, radius, BASE_M[1], kit.mouth_m - CHAMFER_M, **_BOLT)
    _add_post(body, radius - CHAMFER_M, kit.mouth_m - 4 * CHAMFER_M, kit.mouth_m, **_BOLT)
    runner = add(body, "body", pos=(0, 0, kit.mouth_m - kit.seat_m), gravcomp=1)
    travel = (0, kit.turns * FULL_TURN + OVERTIGHTEN_RAD)
    resisting = {
        "frictionloss": THREAD_FRICTION_NM,
        "damping": THREAD_DAMPING_NMS,
        "solimplimit": STIFF,
        "solimpfriction": STIFF,
    }
    add(runner, "joint", name=f"{name}_turn", axis=(0, 0, -1), range=travel, armature=0.002, **resisting)
    add(runner, "joint", name=f"{name}_sink", type="slide", axis=(0, 0, -1), armature=1)
    add(runner, "site", name=name, group=4)
    _add_post(runner, radius + kit.clearance_m + 1.5 * kit.lead_in_m, -0.01, 0, contype=0, conaffinity=LINING, group=3)
    thread = add(add(model, "tendon"), "fixed", name=name)
    add(thread, "joint", joint=f"{name}_turn", coef=-PITCH_M / FULL_TURN)
    add(thread, "joint", joint=f"{name}_sink", coef=1)
    equalities = add(model, "equality")
    add(equalities, "tendon", tendon1=name)
    add(equalities, "weld", name=name, site1=name, site2=nut, active="false")


def _add_hole(body: Element, kit: Kit) -> None:
    floor = kit.mouth_m - kit.seat_m
    _add_lining(body, kit, (kit.mouth_m - kit.lead_in_m, floor + 0.005), material="blue", **_FIXED)


def _add_lining(body: Element, kit: Kit, heights_m: tuple[float, float], **attributes: object) -> None:
    half = (kit.shaft_m + kit.clearance_m) / 2 + kit.lead_in_m
    for height in heights_m:
        if kit.fit_sides:  # A corner would slip between spheres.
            corners = [(-half, -half), (-half, half), (half, half), (half, -half), (-half, -half)]
            for start, end in pairwise(corners):
                edge = (*start, height, *end, height)
                add(body, "geom", type="capsule", size=kit.lead_in_m, fromto=edge, **attributes)
        else:
            for x, y in _ring(max(6, round(1.5 * half / kit.lead_in_m)), half):
                add(body, "geom", size=kit.lead_in_m, pos=(x, y, height), **attributes)


def _add_post(body: Element, radius_m: float, bottom_m: float, top_m: float, **attributes: object) -> None:
    add(body, "geom", type="cylinder", size=radius_m, fromto=(0, 0, bottom_m, 0, 0, top_m), **attributes)


def _ring(count: int, radius_m: float) -> list[tuple[float, float]]:
    return [(radius_m * np.cos(angle), radius_m * np.sin(angle)) for angle in np.arange(count) * FULL_TURN / count]
