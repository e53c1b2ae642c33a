"""A simulated `Workcell` in this process, with stepped time."""

from dataclasses import dataclass

from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.operator import ScriptedOperator
from rohil_workcell.bench import Bench
from rohil_workcell.control import Workcell
from rohil_workcell.devices import Cue, Frame, OperatorInput
from rohil_workcell.task import Task
from rohil_workcell.views import CroppedCamera


@dataclass(frozen=True)
class SimulatedCamera:
    world: MujocoWorld
    name: str

    def read(self) -> Frame:
        return self.world.photograph(self.name)


@dataclass(frozen=True)
class ScriptedTeleop:
    world: MujocoWorld
    operator: ScriptedOperator

    def read(self, cue: Cue) -> OperatorInput:
        return self.operator.respond(cue.role, self.world.sight())


def simulated_workcell(task: Task, bench: Bench, operator_seed: int | None = None) -> Workcell:
    """With the scripted operator if it is given a seed, and with no operator otherwise."""
    world = MujocoWorld(task, bench)
    return Workcell(
        arm=world.arm,
        cameras={name: CroppedCamera(SimulatedCamera(world, name), view) for name, view in task.cameras.items()},
        clock=world,
        task_frame=bench.task_frame.pose,
        teleop=None if operator_seed is None else ScriptedTeleop(world, ScriptedOperator(task, operator_seed)),
        scene=world,
    )
