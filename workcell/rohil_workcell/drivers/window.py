"""The operator's window: the cameras, what is asked of them, and the keyboard."""

import os
from collections.abc import Sequence

import numpy as np

from rohil_workcell.devices import Button, Cue, OperatorInput, Role
from rohil_workcell.errors import DeviceError
from rohil_workcell.teleop import AXIS_KEYS, key_twist

os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
import pygame

BUTTON_KEYS = {
    pygame.K_h: Button.HOLD,
    pygame.K_g: Button.GRIPPER,
    pygame.K_y: Button.SUCCESS,
    pygame.K_n: Button.FAILURE,
    pygame.K_SPACE: Button.PAUSE,
    pygame.K_ESCAPE: Button.PAUSE,
    pygame.K_BACKSPACE: Button.DISCARD,
    pygame.K_RETURN: Button.GO,
    pygame.K_r: Button.RESET,
}
HELP = (
    "Enter go    Space pause    Y success    N failure    Backspace discard    G gripper    H keep control\n"
    "W S A D Q E move    I K J L U O turn    Shift fine    R reset"
)
PROMPTS = {
    Role.WAIT: ("Press Enter to go", "orange"),
    Role.RESET: ("Resetting", "gray70"),
    Role.DEMONSTRATE: ("Demonstrate the task", "deepskyblue"),
    Role.SUPERVISE: ("The policy acts; correct it when it stalls", "green3"),
    Role.WATCH: ("The policy acts; take over only for safety", "green3"),
    Role.SHOW_SUCCESS: ("Do the task, press Y, and keep it done for a second", "deepskyblue"),
    Role.SHOW_FAILURE: ("Show near misses, never a success, then press N", "deepskyblue"),
    Role.GUIDE: ("Guide the tool, then press Enter", "deepskyblue"),
}
WIDTH, PICTURES_HEIGHT, TEXT_HEIGHT = 900, 400, 130


class Window:
    def __init__(self, facing_deg: float) -> None:
        self._facing_deg = facing_deg
        self._down: set[int] = set()
        pygame.display.init()
        pygame.font.init()
        if pygame.display.get_driver() in ("offscreen", "dummy") and "SDL_VIDEODRIVER" not in os.environ:
            raise DeviceError("the operator's window needs a display; sit at the computer, or use `ssh -X`")
        self._screen = pygame.display.set_mode((WIDTH, PICTURES_HEIGHT + TEXT_HEIGHT))
        pygame.display.set_caption("rohil")
        self._large, self._small = pygame.font.Font(size=28), pygame.font.Font(size=21)

    def poll(self) -> OperatorInput:
        """The keys that are down, or were since the last poll. SDL lets them all go when focus is lost."""
        tapped: set[int] = set()
        for event in pygame.event.get():
            if event.type == pygame.KEYDOWN:
                self._down.add(event.key)
                tapped.add(event.key)
            elif event.type == pygame.KEYUP:
                self._down.discard(event.key)
            elif event.type in (pygame.WINDOWFOCUSLOST, pygame.QUIT):  # The stop key would no longer reach us.
                tapped.add(pygame.K_SPACE)
        fine = bool(self._down & {pygame.K_LSHIFT, pygame.K_RSHIFT})
        twist = key_twist({key for key in "".join(AXIS_KEYS) if ord(key) in self._down}, fine, self._facing_deg)
        return OperatorInput(twist, frozenset(BUTTON_KEYS[key] for key in (self._down | tapped) & BUTTON_KEYS.keys()))

    def show(self, pictures: Sequence[np.ndarray], cue: Cue | None) -> None:
        self._screen.fill("gray10")
        for index, picture in enumerate(pictures):
            slot = pygame.Rect(index * WIDTH // len(pictures), 0, WIDTH // len(pictures), PICTURES_HEIGHT)
            surface = pygame.surfarray.make_surface(picture.swapaxes(0, 1))
            place = surface.get_rect().fit(slot)
            self._screen.blit(pygame.transform.scale(surface, place.size), place)
        prompt, color = PROMPTS[cue.role] if cue else ("Working; the arm stays still", "gray70")
        text = f"{prompt}\n{cue.text}" if cue and cue.text else prompt
        self._screen.blit(self._large.render(text, True, color, wraplength=WIDTH - 24), (12, PICTURES_HEIGHT + 12))
        self._screen.blit(self._small.render(HELP, True, "gray60"), (12, PICTURES_HEIGHT + TEXT_HEIGHT - 42))
        pygame.display.flip()

    def close(self) -> None:
        pygame.quit()
