from dataclasses import replace

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from rigs.cell import Person, jam, make_env, press, push, unjam
from rohil_workcell.devices import Button, OperatorInput, Role
from rohil_workcell.errors import ResetBlockedError
from rohil_workcell.teleop import Presses

STILL, DOWN = np.zeros(6), np.array([0, 0, 0.5, 0, 0, 0])


def position(env):
    return env.cell.arm.state().pose.position


def started(**options):
    person = Person(options.pop("patience", 0))
    env = make_env(person, **options)
    env.reset(seed=0)
    return env, person


@pytest.mark.filterwarnings("ignore:.*similar")
@pytest.mark.parametrize("gripper", [False, True])
def test_it_passes_gymnasiums_checker(gripper):
    check_env(make_env(cameras={"wrist": {}}, gripper=gripper), skip_render_check=True)


def test_actions_and_state_are_in_the_tools_frame():
    env = make_env()
    observation, _ = env.reset(seed=0)
    before = position(env)
    np.testing.assert_allclose(observation["state"][:6], 0, atol=1e-6)
    for _ in range(4):
        observation, *_ = env.step(DOWN)
    assert position(env)[2] < before[2] - 0.01
    assert observation["state"][2] == pytest.approx(before[2] - position(env)[2], abs=2e-4)
    assert observation["state"][8] > 0.02
    assert abs(observation["state"][3:6]).max() < 0.01


def test_a_turn_leaves_the_tip_in_place():
    env = make_env()
    env.reset(seed=0)
    before = position(env)
    for action in [[0, 0, 0, 0.4, 0, 0]] * 3 + [STILL] * 5:
        observation, *_ = env.step(np.array(action))
    assert observation["state"][3] > 0.04
    assert np.linalg.norm(observation["state"][:3]) < 0.0005 < 0.001 < np.linalg.norm(position(env) - before)


def test_small_actions_overcome_joint_friction():
    env = make_env()
    env.reset(seed=0)
    env.cell.scene.model.dof_frictionloss[:4] = 0.4
    for _ in range(20):
        observation, *_ = env.step(np.array([0.03, 0, 0, 0, 0, 0]))
    assert observation["state"][0] == pytest.approx(0.006, abs=0.0015)


def test_a_time_out_truncates_and_does_not_terminate():
    env = make_env(episode_steps=3)
    env.reset(seed=0)
    assert [env.step(STILL)[2:4] for _ in range(3)] == [(False, False), (False, False), (False, True)]


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_an_action_that_is_not_finite_holds_the_arm_and_waits_for_the_operator(bad):
    env, person = started()
    before = position(env)
    *_, truncated, info = env.step(np.array([1, 0, bad, 0, 0, 0]))
    assert truncated
    assert not info["valid"]
    assert np.linalg.norm(position(env) - before) < 5e-4
    env.reset()
    assert person.was_told("not finite")


@pytest.mark.parametrize("role", ["supervise", "watch"])
def test_the_operator_takes_over_and_hands_back_late(role):
    env, person = started()
    env.reset(options={"role": role})
    person.inputs += [push(0, 0, 0.5), *[press(Button.HOLD)] * 5]
    infos = [env.step(DOWN)[4] for _ in range(11)]
    assert [info["operator"] for info in infos] == [False] + [True] * 9 + [False]
    np.testing.assert_allclose(infos[1]["action"], -DOWN, atol=0.01)
    assert not infos[2]["action"].any()


def test_nothing_moves_until_go_however_long_it_takes():
    person = Person(patience=300)
    env = make_env(person)
    faults = []
    person.on_read = lambda cue: faults.append(env.cell.arm.state().fault)
    person.inputs += [push(1)] * 20
    env.reset(seed=0)
    assert all(faults[:320])
    assert not faults[-1]


@pytest.mark.parametrize(
    ("button", "expected"),
    [(Button.SUCCESS, (1, True, False)), (Button.FAILURE, (0, True, False)), (Button.DISCARD, (0, False, True))],
)
@pytest.mark.parametrize("paused", [False, True])
def test_verdict_buttons_end_the_episode(button, expected, paused):
    env, person = started()
    person.inputs += [press(Button.PAUSE)] * paused + [press(button)]
    _, *ending, info = env.step(STILL)
    assert tuple(ending) == expected
    assert info["discard"] == (button == Button.DISCARD)


@pytest.mark.parametrize("stop", [press(Button.PAUSE), OperatorInput(connected=False)])
def test_a_pause_holds_until_go_and_its_step_is_not_learned_from(stop):
    env, person = started(patience=30)
    env.step(DOWN)
    person.inputs.append(stop)
    places = []
    person.on_read = lambda cue: places.append(position(env))
    *_, terminated, truncated, info = env.step(DOWN)
    assert len(places) > 30
    assert np.ptp(places, axis=0).max() < 0.004  # Its momentum, against the spring.
    assert np.linalg.norm(places[-1] - places[0]) < 1e-4
    assert not (info["valid"] or terminated or truncated)
    assert env.step(DOWN)[4]["valid"]


@pytest.mark.parametrize("age_s", [0, 1], ids=["frozen", "stale"])
def test_a_dead_camera_pauses_the_episode(age_s):
    env, person = started(cameras={"wrist": {}})
    live, last = env.cell.cameras["wrist"], env._loop.frames["wrist"]

    class Dead:
        def read(self):
            return replace(live.read() if age_s else last, stamp=env.cell.clock.now() - age_s)

    env.cell.cameras["wrist"] = Dead()
    person.cues.clear()
    person.on_read = lambda cue: len(person.cues) == 4 and env.cell.cameras.update(wrist=live)
    observation, *_, info = env.step(DOWN)
    assert person.was_told("camera wrist gives no new image")
    assert not info["valid"]
    assert not np.array_equal(observation["wrist"], last.color)


def test_a_jammed_reset_stops_pulling():
    env = make_env()
    env.reset(seed=0)
    jam(env.cell.scene)
    with pytest.raises(ResetBlockedError, match=r"above reset\.max_force_n"):
        env.reset()
    setpoint = env.cell.scene.data.body("setpoint").xpos
    assert np.linalg.norm(setpoint - position(env)) < 5e-4


def test_a_jammed_reset_waits_for_the_operator_and_then_goes_on():
    env, person = started(patience=20)
    jam(env.cell.scene)
    person.on_read = lambda cue: cue.role == Role.WAIT and unjam(env.cell.scene)
    env.reset()
    assert person.was_told("free the tool")
    assert position(env)[2] == pytest.approx(0.12, abs=0.002)


def test_after_standing_idle_it_asks_before_moving_again():
    env, person = started()
    person.cues.clear()
    env.reset()
    assert not person.was_told("stand clear")
    for _ in range(30):
        env.cell.clock.wait_period()
    env.reset()
    assert person.was_told("stand clear")


def test_the_operator_can_take_over_a_reset():
    env, person = started()
    person.inputs += [OperatorInput(), push(0.5)]
    env.reset()
    assert person.was_told("took over the reset")


def test_reset_steps_run_in_order():
    waypoint = {"position_m": (0.03, 0, 0.08), "rpy_deg": (180, 0, 0)}
    steps = [{"move_to": waypoint}, {"gripper": "open"}, {"wait_for_person": "put the plug in"}, {"gripper": "close"}]
    person, seen = Person(), []
    env = make_env(person, reset={"steps": steps})
    person.on_read = lambda cue: cue.text == "put the plug in" and seen.append(env.cell.arm.state())
    observation, _ = env.reset(seed=0)
    np.testing.assert_allclose(seen[0].pose.position, (0.53, 0, 0.13), atol=0.003)
    assert seen[0].gripper > 0.95
    assert observation["state"][-1] < 0.25


@pytest.mark.parametrize("gripper", [False, True])
def test_the_gripper_button_works_only_if_the_task_has_a_gripper(gripper):
    env, person = started(gripper=gripper)
    person.inputs.append(press(Button.GRIPPER))
    steps = [env.step(np.zeros(6 + gripper)) for _ in range(12)]
    assert (steps[-1][0]["state"][-1] > 0.9) == gripper
    assert sum(step[4]["gripper_penalty"] for step in steps) == -0.02 * gripper


def test_a_pose_reward_fires_at_the_goal():
    env = make_env(
        reward={"source": "pose", "goal": {"position_m": (0, 0, 0.05), "rpy_deg": (180, 0, 0)}, "tolerance_m": 0.008}
    )
    env.reset(seed=0)
    while not (step := env.step(DOWN))[2]:
        assert not step[3]
    assert 0.1 < position(env)[2] < 0.108


@pytest.mark.parametrize("overruled", [False, True])
def test_the_operator_can_overrule_the_classifier(overruled):
    env, person = started(classifier=lambda _: True, reward={"source": "classifier", "classifier": "unused"})
    person.inputs += [OperatorInput()] * 5 + [press(Button.FAILURE)] * overruled
    assert env.step(STILL)[1:3] == (float(not overruled), True)


def test_a_tap_counts_once_and_an_old_go_never():
    presses = Presses()
    for polled in (press(Button.GO), OperatorInput(), press(Button.SUCCESS), OperatorInput()):
        presses.add(polled)
    assert presses.take().buttons == {Button.SUCCESS}
    presses.add(press(Button.GO, Button.PAUSE), late=True)
    assert presses.take().buttons == {Button.PAUSE}
    presses.add(OperatorInput(connected=False))
    presses.add(OperatorInput())
    assert [presses.take().connected for _ in range(2)] == [False, True]


def test_a_go_from_before_the_question_is_no_answer():
    person = Person(patience=20)
    person.inputs.append(press(Button.GO))
    make_env(person).reset(seed=0)
    assert sum(cue.role == Role.WAIT for cue in person.cues) > 20


def test_arming_that_takes_long_needs_a_second_go(monkeypatch):
    person = Person()
    env = make_env(person)
    enable = env.cell.arm.enable
    monkeypatch.setattr(env.cell.arm, "enable", lambda: [enable(), *(env.cell.clock.wait_period() for _ in range(30))])
    env.reset(seed=0)
    assert person.was_told("ready now")


def test_a_pause_is_heeded_in_every_period_of_a_verdict_and_a_reset():
    env, person = started(classifier=lambda _: True, reward={"source": "classifier", "classifier": "unused"})
    for period in range(100):
        person.cues.clear()
        person.inputs += [OperatorInput()] * period + [press(Button.PAUSE)]
        env.step(STILL)
        env.reset()
        if person.inputs:
            break
        assert person.was_told("paused"), period
    assert period > 18


def test_a_fault_that_clears_by_itself_still_waits_for_go(monkeypatch):
    env, person = started()
    state = env.cell.arm.state
    with monkeypatch.context() as briefly:
        briefly.setattr(env.cell.arm, "state", lambda: replace(state(), fault="silent"))
        assert env.step(STILL)[3]
    env.reset()
    assert person.was_told("silent")


def test_in_a_pause_steering_counts_as_help_and_the_gripper_stays_shut():
    env, person = started()
    person.inputs += [press(Button.PAUSE), *[press(Button.GRIPPER), push(0.3), push(0.3)] * 3]
    observation, *_, info = env.step(STILL)
    assert info["operator"]
    assert observation["state"][-1] < 0.25


def test_go_with_hold_down_leaves_the_operator_in_control():
    env, person = started()
    person.inputs += [press(Button.PAUSE), OperatorInput(), press(Button.GO, Button.HOLD)]
    env.step(STILL)
    assert env.step(DOWN)[4]["operator"]


def test_a_tool_that_was_moved_during_a_reset_is_retracted_again():
    env, person = started()
    path = []

    def interfere(cue):
        if position(env)[2] > 0.13 and not path:
            person.inputs += [press(Button.PAUSE), *[push(0.5, 0, -0.9)] * 7, *[OperatorInput()] * 9]
            path.append(None)
        elif person.was_told("paused") and cue.role == Role.RESET:
            path.append(position(env))

    person.on_read = interfere
    env.reset()
    first = path[1]
    assert first[0] > 0.515
    clear = next(place for place in path[1:] if place[2] > first[2] + 0.02)
    assert abs(clear[0] - first[0]) < 0.002


@pytest.mark.parametrize(("nudge", "backs_off_again"), [(-0.5, True), (0.5, False)])
def test_a_reset_backs_off_again_only_as_far_as_the_operator_undid_it(nudge, backs_off_again):
    person, path = Person(), []
    env = make_env(person, reset={"steps": [{"back_off_m": (0, 0.02, 0)}, {"wait_for_person": "look"}]})

    def interfere(cue):
        if cue.text == "look" and not path:
            person.inputs += [*[push(0, nudge)] * 4, *[OperatorInput()] * 6]
            path.append(None)
        elif path and cue.role == Role.RESET:
            path.append(position(env)[1])

    person.on_read = interfere
    env.reset(seed=0)
    assert (max(path[1:]) > path[1] + 0.003) == backs_off_again
    assert not backs_off_again or max(path[1:]) < 0.022
