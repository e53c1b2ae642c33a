"""What the control loop counts on from any teleop: the scripted operator, the keyboard and the SpaceMouse."""

from contextlib import ExitStack, closing

import numpy as np
import pygame
import pytest

from rigs.cell import simulated_workcell
from rigs.cli import usb_task
from rigs.graph import screen, wait_for
from rigs.spacemouse import LEFT, SpaceMouseFeeder, install
from rohil_workcell.devices import Button, Cue, Role
from rohil_workcell.drivers.station import Station, StationTeleop

PICTURE = np.full((128, 128, 3), (200, 30, 30), np.uint8)


class Seat:
    """A teleop, and an operator who either pushes it down or lets go."""

    def __init__(self, teleop, push=lambda: None, let_go=lambda: None):
        self.teleop, self._push, self._let_go, self._role = teleop, push, let_go, Role.WATCH

    def read(self):
        return self.teleop.read(Cue(self._role))

    def push_down(self):
        self._role = Role.DEMONSTRATE
        self._push()

    def let_go(self):
        self._role = Role.WATCH
        self._let_go()


@pytest.fixture
def desk(monkeypatch):
    with screen() as desk:
        monkeypatch.setenv("DISPLAY", desk.environment["DISPLAY"])
        yield desk


def station_teleop(stack, spacemouse):
    teleop = StationTeleop(stack.enter_context(closing(Station(180, spacemouse))), lambda: [PICTURE])
    teleop.read(Cue(Role.WAIT))
    return teleop


@pytest.fixture(params=["scripted", "keyboard", "spacemouse"])
def seat(request, desk, tmp_path):
    with ExitStack() as stack:
        if request.param == "scripted":
            yield Seat(simulated_workcell(usb_task(cameras={}), "scripted").teleop)
        elif request.param == "keyboard":
            teleop = station_teleop(stack, spacemouse=False)
            yield Seat(teleop, lambda: desk.keys("keydown", "e", "keydown", "h"), lambda: desk.keys("keyup", "e", "h"))
        else:
            mouse = stack.enter_context(SpaceMouseFeeder(tmp_path / "mouse"))
            stack.callback(install(tmp_path / "mouse"))
            teleop = station_teleop(stack, spacemouse=True)
            yield Seat(
                teleop,
                lambda: (mouse.deflect([0, 0, -0.5, 0, 0, 0]), mouse.press(LEFT)),
                lambda: (mouse.deflect([0] * 6), mouse.release()),
            )


def is_at_rest(operator):
    return operator.connected and not operator.twist.any() and not operator.buttons


def test_it_is_at_rest_until_pushed_and_again_once_let_go(seat):
    assert is_at_rest(seat.read())
    seat.push_down()
    pushed = wait_for(lambda: (operator := seat.read()).twist.any() and operator.buttons and operator, 10)
    assert pushed.twist.shape == (6,)
    assert -1 <= pushed.twist[2] == pushed.twist.min() < -0.1
    assert pushed.buttons == seat.read().buttons == {Button.HOLD}
    seat.let_go()
    wait_for(lambda: is_at_rest(seat.read()), 10)


def test_the_window_shows_the_camera_and_losing_focus_lets_go_and_pauses(desk):
    with ExitStack() as stack:
        seat = Seat(station_teleop(stack, spacemouse=False))
        assert pygame.display.get_surface().get_at((450, 200))[:3] == (200, 30, 30)
        desk.keys("keydown", "w")
        wait_for(lambda: seat.read().twist.any(), 10)
        desk.look_away()
        assert not wait_for(lambda: Button.PAUSE in (operator := seat.read()).buttons and operator, 10).twist.any()
