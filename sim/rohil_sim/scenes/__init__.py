"""What stands on the bench for each task: its shapes, how it is shuffled, and its test of success."""

from rohil_sim.scenes.insertion import USB_INSERTION, Insertion
from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown
from rohil_workcell.task import Task

SCENES = {"usb_insertion": USB_INSERTION}


def scene_for(task: Task) -> Insertion:
    if task.scene not in SCENES:
        cause = unknown("scene", task.scene, SCENES) if task.scene else "scene is missing"
        raise InputError(f"task {task.name}: {cause}; the simulator needs one")
    return SCENES[task.scene]
