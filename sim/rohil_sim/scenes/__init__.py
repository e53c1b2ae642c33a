"""What stands on the bench for each task: its shapes, how it is shuffled, and its test of success."""

from rohil_sim.scenes.breaker import CIRCUIT_BREAKER
from rohil_sim.scenes.insertion import RAM_INSERTION, USB_INSERTION
from rohil_sim.scenes.scene import BenchScene
from rohil_sim.scenes.wiping import TABLE_WIPING
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown
from rohil_workcell.task import Task

SCENES = {
    "usb_insertion": USB_INSERTION,
    "ram_insertion": RAM_INSERTION,
    "circuit_breaker": CIRCUIT_BREAKER,
    "table_wiping": TABLE_WIPING,
}


def scene_for(task: Task) -> BenchScene:
    if task.scene is None:
        raise InputError(f"task {task.name}: scene is missing; the simulator needs one of {', '.join(SCENES)}")
    if task.scene not in SCENES:
        raise InputError(f"task {task.name}: {unknown('scene', task.scene, SCENES)}")
    return SCENES[task.scene]
