"""Whether a job can start. A network acts on anything, however unlike what it was trained on."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np

from rohil_sim.assembly.scene import AREA_M
from rohil_workcell.assembly.facts import GRASP_WIDTH_M, UPRIGHT_RAD, Facts, Hand, Places, sideways
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.assembly.tracking import OPEN_M
from rohil_workcell.errors import InputError
from rohil_workcell.pose import Pose

POSE_ERROR_M = 0.006
SHUT_M = 0.002
CLEAR_OF_TABLE_M = 0.03
NEAR_M = 0.03
"""How far from where its step begins the part, or the hand, may be."""


def holds_part(job: Job, hand: Hand) -> bool:
    return bool(GRASP_WIDTH_M[0] < hand.opening_m[0] - job.kit.width_m < GRASP_WIDTH_M[1])


def is_shut(hand: Hand) -> bool:
    """On nothing, as after a missed grasp."""
    return bool(hand.opening_m[0] < SHUT_M)


def check_fingers(job: Job, hand: Hand) -> None:
    first, kit, apart = job.actions[0], job.kit, f"its fingers are {1000 * hand.opening_m[0]:.0f} mm apart"
    empty = hand.opening_m[0] >= OPEN_M or is_shut(hand)
    if first == "pick" and not empty:
        raise InputError(f"pick needs an empty hand, but {apart}; place what it holds, or open it")
    if first != "pick" and not (holds_part(job, hand) or (first == "screw" and empty)):
        raise InputError(f"{first} needs a {kit.part} of {1000 * kit.width_m:g} mm in the hand, but {apart}; pick one")


def check_layout(job: Job, hand: Hand, poses: Mapping[str, Pose]) -> None:
    """`poses` are in the task frame."""
    first, part = job.actions[0], job.part_names[0]
    standing = {name: pose for name, pose in poses.items() if name != part or first == "pick"}
    for name, pose in standing.items():
        _check_stands(name, pose)
    for (one, here), (other, there) in combinations(standing.items(), 2):
        if (apart := float(sideways(here.position - there.position))) < AREA_M - POSE_ERROR_M:
            raise InputError(f"{one} and {other} are {100 * apart:.1f} cm apart; the hand needs {100 * AREA_M:g} cm")
    if problem := _first_step_problem(job, hand, poses):
        raise InputError(f"{first} cannot start: {problem}")


def _check_stands(name: str, pose: Pose) -> None:
    x, y, z = 100 * pose.position
    if abs(pose.position[:2]).max() > AREA_M + POSE_ERROR_M:
        raise InputError(
            f"{name} is at x {x:.1f} cm, y {y:.1f} cm in the task frame; skills are trained within ±{100 * AREA_M:g} cm"
        )
    if abs(pose.position[2]) > POSE_ERROR_M:
        raise InputError(f"{name} is at a height of {z:.1f} cm; it should stand on the table, which is the task frame")
    if pose.rotation[2, 2] < np.cos(UPRIGHT_RAD):
        raise InputError(f"{name} is not upright; stand it up")


def _first_step_problem(job: Job, hand: Hand, poses: Mapping[str, Pose]) -> str:
    first, kit, holding = job.actions[0], job.kit, holds_part(job, hand)
    if first == "pick":
        low = hand.position[0, 2] < CLEAR_OF_TABLE_M
        return f"the hand is down among the parts; lift it {100 * CLEAR_OF_TABLE_M:g} cm off the table" * bool(low)
    part, fixture = (Places.on_one_bench([poses[names[0]]]) for names in (job.part_names, job.fixture_names))
    facts = Facts(kit, hand, np.array([holding]), part, fixture, np.zeros((1, 1)))
    beside, depth = sideways(facts.to_mouth).item(), facts.depth.item()
    if not facts.upright.item():
        return f"the {kit.part} is not upright"
    if holding and not facts.held.item():
        return f"the hand holds something, but the {kit.part} is elsewhere"
    if first == "insert" and (beside > NEAR_M or depth < -NEAR_M):
        return f"the {kit.part} is not over the {kit.fixture}; place it first"
    if first == "screw" and (beside > kit.shaft_m / 2 or depth < kit.seat_m - POSE_ERROR_M):
        return f"the {kit.part} is not on the {kit.fixture}; place it first"
    return f"the hand is more than {100 * NEAR_M:g} cm from the {kit.part}" * (facts.distance.item() > NEAR_M)
