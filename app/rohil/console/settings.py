"""What a launch tells its console. It says nothing of teaching, so any graph with an arm can have one."""

from pathlib import Path

from pydantic import BaseModel

CONSOLE_VARIABLE = "ROHIL_CONSOLE"


class ConsoleSettings(BaseModel, frozen=True):
    title: str
    real: bool
    """The arm is not simulated."""
    force_limit_n: float
    facing_deg: float = 180
    """The way the operator looks, as a yaw in the base frame."""
    cameras: tuple[str, ...] = ()
    teleop: str = "none"
    """As the launch argument. With `console`, the arm moves only while a page has the focus."""
    port: int | None = None
    run: Path | None = None
    """With one, there is a page of its episodes."""
    earlier_episodes: int | None = None
    """How many the run had at the launch, if the launch adds to them. They then begin the curves."""
    nodes: tuple[str, ...] = ()
    """Those whose health is shown. The graph fills them in."""
