from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rohil.skills.judging import judge
from rohil_policies.skills.space import SkillSpace
from rohil_policies.skills.storage import load_network
from rohil_sim.assembly.batch import AssemblyBatch
from rohil_sim.assembly.model import PITCH_M
from rohil_sim.assembly.noise import POSE_NOISE
from rohil_sim.assembly.world import AssemblyWorld
from rohil_workcell.assembly.env import SkillEnv
from rohil_workcell.assembly.facts import FULL_TURN, Facts, off_symmetry
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.assembly.kits import KITS, NUT, PEG, kit_for
from rohil_workcell.errors import DeviceError, InputError

OPEN = np.array([0, 0, 0, 0, 1.0])


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    return SkillSpace(tmp_path_factory.mktemp("space"))


def shipped(space, name):
    skill = space.get(name)
    return Job(kit_for(skill.scene, skill.kit), skill.actions), load_network(space.folder_of(skill)).act


def play(env, act, seed):
    observation, _ = env.reset(seed=seed)
    while True:
        observation, reward, terminated, truncated, _ = env.step(act(observation))
        if terminated or truncated:
            return reward


@pytest.mark.parametrize(
    ("kit", "actions", "cause"),
    [
        (NUT, "", "in that order"),
        (NUT, "pick screw", "in that order"),
        (NUT, "pick place insert", "in that order"),
        (PEG, "pick place pick place", "still holds"),
        (NUT, "pick place " * 3, "at most 2"),
    ],
)
def test_a_job_that_cannot_be_done_is_refused(kit, actions, cause):
    with pytest.raises(InputError, match=cause):
        Job(kit, tuple(actions.split()))


@settings(derandomize=True, deadline=None)
@given(st.floats(-20, 20), st.sampled_from([1, 4, 6]))
def test_the_turn_off_symmetry_is_the_smallest_that_does_the_same(angle, sides):
    off = off_symmetry(np.array(angle), sides)
    assert abs(off) <= np.pi / sides + 1e-9
    assert np.exp(1j * sides * off) == pytest.approx(np.exp(1j * sides * angle))


def test_the_batch_moves_the_hand_as_the_safe_arm_does():
    job = Job(NUT, ("place",))
    batch, env = AssemblyBatch(job, 1), (world := AssemblyWorld(job)).env()
    env.reset(seed=3)
    batch.reset(seed=3)
    actions = np.random.default_rng(0).uniform([-1, -1, 0, -1, -1], [1, 1, 1, 1, -1], (12, 5))
    for action in actions:
        before = batch.facts.hand, world.facts().hand
        env.step(action)
        batch.step(action[None])
        hands = list(zip((batch.facts.hand, world.facts().hand), before, strict=True))
        assert np.ptp([now.position - then.position for now, then in hands], axis=0).max() < 0.0015
        assert np.ptp([now.yaw - then.yaw for now, then in hands]) < 0.01


@pytest.mark.parametrize("kit", KITS.values(), ids=KITS)
def test_a_grasp_survives_shaking_and_a_part_falls_when_let_go(kit):
    batch = AssemblyBatch(Job(kit, ("place",)), 2)
    batch.reset(seed=0)
    before = batch.facts.to_part
    for step in range(8):
        batch.step(np.tile([(-1) ** step, 0, (-1) ** step, 0, -1], (2, 1)))
    assert batch.facts.held.all()
    assert batch.facts.to_part == pytest.approx(before, abs=0.001)
    batch.step(np.tile(OPEN, (2, 1)))
    assert (batch.facts.height < 0.005).all()


def test_a_fixture_stops_the_hand():
    env = (world := AssemblyWorld(Job(NUT, ("pick",)))).env()
    env.reset(seed=0)
    for _ in range(25):
        facts = world.facts()
        way = facts.fixtures.position[0, 0] - facts.hand.position[0]
        env.step(np.array([*way[:2] * 60, -0.7 if np.hypot(*way[:2]) < 0.003 else 0.4, 0, -1]))
    assert world.facts().hand.position[0, 2] > NUT.mouth_m
    assert world.facts().hand.force_n[0, 2] > 5


def test_a_screwed_nut_sinks_by_the_pitch_and_stays_when_let_go(space):
    job, act = shipped(space, "nut_screw")
    world = AssemblyWorld(job)
    assert play(world.env(), act, seed=0) == 1
    depth = world.facts().depth
    for _ in range(10):
        world.wait_period()
    assert world.facts().depth == pytest.approx(depth, abs=1e-4)
    assert depth == pytest.approx(NUT.seat_m + PITCH_M, abs=3e-4)


def test_the_shipped_screw_turns_the_nut_in_its_grasp_and_knows_when_it_is_done(space):
    job, act = shipped(space, "nut_screw")
    world, seen = AssemblyWorld(job), []

    def watched(observation):
        seen.append(world.facts())
        return act(observation)

    assert play(SkillEnv(job, world.cell, world), watched, seed=0) == 1
    in_grasp = sum((a.to_turn - b.to_turn) * (a.held | b.held) for a, b in pairwise(seen))
    assert in_grasp > 0.9 * FULL_TURN


def test_a_peg_that_falls_into_its_hole_is_no_success(space):
    job, act = shipped(space, "peg_insert")
    world = AssemblyWorld(job)
    assert play(world.env(), lambda seen: OPEN if world.facts().depth > 0.003 else act(seen), seed=0) == 0
    assert world.facts().seated.all()


def test_a_tipped_part_is_no_success(space):
    job, act = shipped(space, "nut_pick")
    world = AssemblyWorld(job)
    play(world.env(), act, seed=0)
    facts = world.facts()
    tipped = replace(facts.parts, tilt=facts.tilt + 0.5)
    assert job.succeeded(facts).all()
    assert not job.succeeded(Facts(NUT, facts.hand, facts.closing[0], tipped, facts.fixtures, facts.to_turn)).any()


class SeenOnce:
    def __init__(self, world, hidden=""):
        self._world, self._told = world, {hidden}

    def pose_of(self, name):
        news = name not in self._told
        self._told.add(name)
        return self._world.pose_of(name) if news else None


def test_a_part_that_was_seen_once_follows_the_hand(space):
    job, act = shipped(space, "peg_pick")
    world = AssemblyWorld(job)
    env = SkillEnv(job, world.cell, SeenOnce(world))
    assert play(env, act, seed=0) == 1
    assert world.facts().height > 0.045
    assert env.tracker.parts.position == pytest.approx(world.facts().parts.position, abs=0.003)


def test_a_missing_pose_is_named_and_nothing_moves():
    world = AssemblyWorld(job := Job(NUT, ("pick",)))
    before = world.facts().hand.position
    with pytest.raises(DeviceError, match="no fresh pose of: bolt"):
        SkillEnv(job, world.cell, SeenOnce(world, hidden="bolt")).reset(seed=0)
    assert world.facts().hand.position == pytest.approx(before, abs=0.001)


def test_the_policy_is_told_noisy_poses_and_judged_by_true_ones():
    batch = AssemblyBatch(Job(NUT, ("pick",)), 64, noisy_share=1)
    observations, _ = batch.reset(seed=0)
    errors = 0.1 * observations[:, :3] - batch.facts.to_part[:, 0]
    assert abs(errors).max() == pytest.approx(POSE_NOISE[0], rel=0.05)


@pytest.mark.parametrize("name", ["nut_pick", "nut_place", "peg_pick", "peg_place", "peg_insert"])
def test_shipped_skills_succeed_under_the_safety_layer(space, name):
    assert judge(*shipped(space, name), episodes=4, seed=1)["success_rate"] == 1
