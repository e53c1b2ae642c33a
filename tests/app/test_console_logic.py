"""What the console's keys do to the control loop, and what its curves say."""

from dataclasses import replace

import numpy as np
import pytest

from rigs.cell import Person, make_env, press, push
from rohil.console import controls
from rohil.console.controls import Controls, Keys
from rohil.console.curves import MAX_POINTS, curves
from rohil_workcell.devices import Button, OperatorInput, Outcome, Role
from rohil_workcell.env import WorkcellEnv
from rohil_workcell.safety import SILENT, STOPPED
from rohil_workcell.teleop import SecondStation

DOWN = np.array([0, 0, 0.5, 0, 0, 0])


def unattended(person):
    env = make_env()
    env = WorkcellEnv(env.task, replace(env.cell, teleop=person))
    env.reset(seed=0)
    return env


def test_an_unattended_run_waits_for_whoever_paused_it_and_then_for_nobody():
    env = unattended(person := Person(patience=30))
    person.inputs.append(press(Button.PAUSE))
    assert not env.step(DOWN)[4]["valid"]
    assert sum(cue.text == "paused" for cue in person.cues) > 30
    person.patience = 10_000
    env.cell.arm.trip("a fault")
    env.step(DOWN)
    env.reset()
    assert not env.cell.arm.state().fault


@pytest.mark.parametrize("during", [Role.SUPERVISE, Role.RESET])
def test_a_stop_outlasts_go_and_recovering_from_it_moves_nothing(during):
    env = unattended(person := Person())
    arm, waits = env.cell.arm, []

    def act(cue):
        if cue.role == during and not waits:
            arm.stop()
        if cue.role == Role.WAIT:
            waits.append(arm.state())
        if len(waits) == 20 and cue.role == Role.WAIT:
            arm.release()
            person.inputs.extend([press(Button.RECOVER), *[OperatorInput()] * 10])

    person.on_read = act
    env.step(DOWN)
    env.step(DOWN)
    env.reset()
    assert {state.fault for state in waits[:20]} == {STOPPED}
    assert {state.fault for state in waits[22:]} == {""}
    assert waits[5].pose.distance_to(waits[-1].pose)[0] < 2e-4


def test_an_unattended_reset_outlasts_an_arm_that_falls_silent_again_and_again():
    env = unattended(person := Person())
    hiccups = iter(range(4))
    person.on_read = lambda cue: (
        cue.role == Role.RESET and next(hiccups, None) is not None and env.cell.arm.trip(SILENT)
    )
    env.reset()
    assert sum(cue.text == SILENT for cue in person.cues) >= 3
    assert not env.cell.arm.state().fault


def test_an_optional_console_pauses_only_if_it_is_lost_while_it_steers():
    station, own, gone = SecondStation(required=False), push(0.1), OperatorInput(connected=False)
    assert (station.over(own, gone).twist == own.twist).all()
    assert station.over(own, gone).connected
    assert not station.over(own, gone).buttons
    assert station.over(own, push(0, 0.4)).twist[:2].tolist() == [0, 0.4]
    assert station.over(own, gone).buttons == {Button.PAUSE}
    assert not SecondStation(required=True).over(own, gone).connected


@pytest.mark.parametrize("attended", [True, False])
def test_after_a_go_from_the_console_a_person_needs_it_until_they_give_one_themselves(attended):
    station, idle, gone = SecondStation(False, attended), OperatorInput(), OperatorInput(connected=False)
    assert station.over(idle, press(Button.GO)).connected
    assert [station.over(idle, gone).connected for _ in range(2)] == [not attended] * 2
    assert station.over(press(Button.GO), gone).connected
    assert station.over(idle, gone).connected


def test_a_stop_during_a_pause_ends_the_episode_and_the_next_waits_for_go():
    env = unattended(person := Person(patience=30))
    arm = env.cell.arm
    person.inputs.append(press(Button.PAUSE))
    person.on_read = lambda cue: cue.text == "paused" and arm.stop()
    assert env.step(DOWN)[2:4] == (False, True)
    arm.release()
    env.reset()
    assert sum(cue.text == STOPPED for cue in person.cues) > 20


def test_a_second_page_neither_takes_the_keyboard_nor_keeps_a_silent_ones_keys_down(monkeypatch):
    sent = []
    desk = Controls(0, sent.append, lambda _: None)
    desk.hold("first", Keys(down="w"))
    desk.hold("second", Keys(down="s"))
    desk.leave("second")
    assert sent[-1].twist[0] > 0
    monkeypatch.setattr(controls, "SILENCE_S", 0)
    desk.press("success")
    assert not any(each.connected or each.twist.any() for each in sent[-2:])
    desk.hold("second", Keys())
    assert [each.connected for each in sent[-2:]] == [False, True]


def test_the_curves_count_a_helped_success_as_none_and_end_at_the_last_episode():
    shown, helped, alone = (
        Outcome(True, True, 30, 30, 3),
        Outcome(False, True, 40, 10, 4),
        Outcome(False, True, 10, 0, 1),
    )
    drawn = curves([shown, *[helped] * 991, *[alone] * 10])
    assert (drawn["demonstrations"], drawn["steps"]) == (1, 991 * 40 + 100)
    assert len(drawn["points"]) <= MAX_POINTS
    assert drawn["points"][-1] == {"episode": 1001, "success": 0.5, "intervention": 0.125, "seconds": 2.5}
    assert curves([Outcome(False, False, 5, 0, 0.5)])["points"][0]["seconds"] is None
