"""The simulator's camera and operator as devices in this process."""

from dataclasses import dataclass

from rohil_sim.mujoco.world import MujocoWorld
from rohil_sim.operator import ScriptedOperator
from rohil_workcell.devices import Cue, Frame, OperatorInput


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
