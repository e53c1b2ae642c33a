"""A robot for real franky to talk to: franky-sim in a subprocess, on 127.0.0.1 only.

franky-sim has an FR3's dynamics and no contact sensing, so a wrench, reflexes and the user stop are laid over
the state it sends. Physics waits for each torque command, so a busy machine slows the arm's time instead of
destabilising its controller.
"""

import functools
import json
import select
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from filelock import FileLock

from rohil_workcell.pose import Pose

ADDRESS = "127.0.0.1"
TOOL = Pose(np.array([0.5, 0, 0.12]), np.diag([1.0, -1, -1]))
"""The reset pose of usb_insertion on the simulator's bench."""
CARTESIAN_REFLEX = 7
COMMAND_WAIT_S = 0.05


class PandaRig:
    """The protocol fixes the ports, so a second rig on this machine waits until the first is closed."""

    address = ADDRESS

    def __init__(self, tool: Pose = TOOL, width_m: float = 0.04) -> None:
        self._ports = FileLock(Path(tempfile.gettempdir()) / "rohil-panda-rig.lock", timeout=600)
        self._ports.acquire()
        self._asking, pipe = threading.Lock(), subprocess.PIPE
        self._process = subprocess.Popen([sys.executable, __file__], stdin=pipe, stdout=pipe, text=True)
        self.reset(tool, width_m)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()
        self._ports.release()

    def reset(self, tool: Pose = TOOL, width_m: float = 0.04) -> None:
        """Hang up on any client, clear everything laid over the state, and put the arm at rest at `tool`."""
        self._ask("reset", tool.matrix.tolist(), width_m)

    def guide(self, tool: Pose) -> None:
        """Move the idle arm, as a hand would."""
        self._ask("place", tool.matrix.tolist())

    def push(self, wrench: Sequence[float]) -> None:
        """Have the robot sense this wrench on its tool, in base axes. It does not move the arm."""
        self._ask("set", "wrench", [float(value) for value in wrench])

    def shift_stiffness_frame(self, tool_from_k: Pose) -> None:
        self._ask("set", "tool_from_k", tool_from_k.matrix.tolist())

    def reflex(self) -> None:
        self._ask("reflex")

    def user_stop(self, pressed: bool = True) -> None:
        self._ask("user_stop", pressed)

    def drop_link(self) -> None:
        """Fall silent, as with the cable pulled. The robot ends its motion."""
        self._ask("drop_link")

    def restore_link(self) -> None:
        """Take connections again. The old ones are dead."""
        self._ask("restore_link")

    def set_server_version(self, version: int) -> None:
        """The installed libfranka speaks 10; a Panda speaks 5."""
        self._ask("set", "version", version)

    def set_success_rate(self, rate: float) -> None:
        self._ask("set", "success_rate", rate)

    def tool_pose(self) -> Pose:
        return Pose.from_matrix(np.array(self._ask("truth")["tool"]))

    def finger_width(self) -> float:
        return self._ask("truth")["width_m"]

    def now(self) -> float:
        """Simulated seconds."""
        return self._ask("truth")["time_s"]

    def peak_speed(self) -> float:
        """The tool's highest speed, in m per simulated second, since `reset`."""
        return self._ask("truth")["peak_m_s"]

    def in_control(self) -> bool:
        return self._ask("truth")["in_control"]

    def received(self) -> dict[str, Any]:
        """`mass_kg`, `center_m`, reflex thresholds `joints_nm` and `wrench`, and `grips`, a list of names."""
        return self._ask("truth")["received"]

    def _ask(self, *request: object) -> Any:
        assert self._process.stdin and self._process.stdout
        with self._asking:
            print(json.dumps(request), file=self._process.stdin, flush=True)
            answer = self._process.stdout.readline()
        if not answer:
            self.close()
            raise RuntimeError("the Panda rig has died; are ports 1337 and 1338 free?")
        return json.loads(answer)


class _LoopbackSocket(socket.socket):
    """franky-sim would open its UDP sockets on every interface."""

    def bind(self, address: Any) -> None:
        super().bind((ADDRESS, address[1]))


class _Robot:
    """The subprocess. Its public methods are the requests."""

    def __init__(self) -> None:
        import mujoco
        from franky_sim import franka_robot_protocol as protocol
        from franky_sim.franka_robot_server import FrankaRobotServer
        from franky_sim.mujoco_simulator import MujocoSimulator

        self._protocol = protocol
        self._simulator = MujocoSimulator()
        self._simulator.init()
        self._arm = self._simulator.add_robot()
        self._server = FrankaRobotServer(self._arm, [ADDRESS])
        self._simulator.start()
        self._simulator.model.opt.disableflags |= mujoco.mjtDisableBit.mjDSBL_CONTACT
        self._server.init()
        self._hand = self._server.gripper_server
        self._intercept()

    def reset(self, tool: list, width_m: float) -> None:
        self.restore_link()
        self._laid = {"wrench": [0] * 6, "tool_from_k": np.eye(4), "version": 10, "success_rate": 1.0}
        self._reflexed = self._stopped = False
        self._received: dict[str, Any] = {"grips": []}
        self._arm.set_load(0.0, (0.0,) * 3, (0.0,) * 9)
        self._simulator.data.qpos[7:9] = width_m / 2
        self._arm.set_hand_goal(width_m, 0.05, 70)
        self._peak_m_s = 0.0
        self.place(tool)

    def place(self, tool: list) -> None:
        goal, joints = Pose.from_matrix(np.array(tool)), np.array([0, -0.3, 0, -2.4, 0, 2.1, 0.785])
        for _ in range(40):
            jacobian = np.transpose([self._arm.d_kinematics(joints, unit) for unit in np.eye(7)])
            joints += 0.5 * np.linalg.pinv(jacobian) @ self._tool(joints).error_to(goal)
        self._simulator.data.qpos[:7], self._simulator.data.qvel[:] = joints, 0
        self._server._reset_state()
        self._step()

    def set(self, name: str, value: Any) -> None:
        self._laid[name] = value

    def reflex(self) -> None:
        self._reflexed = True
        self._abort(self._protocol.MoveStatus.kReflexAborted)

    def user_stop(self, pressed: bool) -> None:
        self._stopped = pressed
        if pressed:
            self._abort(self._protocol.MoveStatus.kEmergencyAborted)

    def drop_link(self) -> None:
        self._linked = False
        self._server._reset_state()

    def restore_link(self) -> None:
        self._linked = True
        self._server.reset_state()
        self._hand.reset_state()

    def truth(self) -> dict[str, Any]:
        return {
            "tool": self._tool(self._simulator.data.qpos[:7]).matrix.tolist(),
            "width_m": self._arm.hand_width,
            "time_s": self._simulator.data.time,
            "peak_m_s": self._peak_m_s,
            "in_control": bool(self._server.current_motion_id),
            "received": self._received | {"mass_kg": self._arm.m_load, "center_m": self._arm.F_x_Cload},
        }

    def _serve(self) -> None:
        """Until the parent goes."""
        wait_s = None
        while True:
            if select.select([sys.stdin], [], [], wait_s)[0]:
                if not (line := sys.stdin.readline()):
                    return
                name, *arguments = json.loads(line)
                print(json.dumps(getattr(self, name)(*arguments)), flush=True)
            began = time.monotonic()
            self._cycle()
            busy = self._server.current_motion_id or self._hand._pending_command_id is not None
            wait_s = max(0.0, (0.001 if busy else 0.005) - (time.monotonic() - began))

    def _cycle(self) -> None:
        if not self._linked:
            self._step()
            return
        if self._server.current_motion_id:
            select.select([self._server._FrankaServer__udp_socket], [], [], COMMAND_WAIT_S)
        self._server.process_commands()
        self._advance()
        self._server.send_state()

    def _step(self) -> None:
        self._server._post_process_commands()
        self._advance()

    def _advance(self) -> None:
        self._simulator.step()
        data = self._simulator.data
        speed = np.linalg.norm(self._arm.d_kinematics(data.qpos[:7], data.qvel[:7])[:3])
        self._peak_m_s = max(self._peak_m_s, float(speed))

    def _tool(self, joints: np.ndarray) -> Pose:
        return Pose.from_matrix(self._arm.kinematics(joints).homogeneous)

    def _abort(self, status: int) -> None:
        if motion := self._server.current_motion_id:
            move = self._protocol.RobotCommand.kMove
            self._protocol.BaseCommand.send_response(self._server._tcp_socket, move, motion, status)
        self._server._reset_state()

    def _state_bytes(self) -> bytes:
        state, modes = self._server.robot_state, self._protocol.RobotMode
        tool = np.reshape(state.O_T_EE, (4, 4), order="F")
        tool_from_k = np.array(self._laid["tool_from_k"])
        k = tool @ tool_from_k
        # libfranka's wrench is what the robot exerts, about K.
        force, torque = -np.reshape(self._laid["wrench"], (2, 3))
        torque = torque + np.cross(tool[:3, 3] - k[:3, 3], force)
        tool[:3, :2] *= 0.99999  # As with a hand whose mounting is given as 0.7071.
        errors = tuple(self._reflexed and index == CARTESIAN_REFLEX for index in range(41))
        mode = modes.kUserStopped if self._stopped else modes.kReflex if self._reflexed else state.robot_mode
        return state.replace(
            O_T_EE=tool.ravel(order="F"),
            EE_T_K=tool_from_k.ravel(order="F"),
            O_F_ext_hat_K=(*force, *torque),
            K_F_ext_hat_K=(*force @ k[:3, :3], *torque @ k[:3, :3]),
            errors=errors,
            reflex_reason=errors,
            robot_mode=mode,
            control_command_success_rate=self._laid["success_rate"] if mode == modes.kMove else 0,
        ).pack_state()

    def _intercept(self) -> None:
        from franky_sim import franka_gripper_protocol as hand
        from franky_sim.franka_server import ConnectCommand

        self._server._get_state_bytes = self._state_bytes
        for command, hook in [
            (ConnectCommand, self._on_connect),
            (self._protocol.MoveCommand, self._on_move),
            (self._protocol.AutomaticErrorRecoveryCommand, self._on_recovery),
            (self._protocol.SetCollisionBehaviorCommand, self._on_thresholds),
            (hand.GripperMoveCommand, lambda *_: self._received["grips"].append("move")),
            (hand.GripperGraspCommand, lambda *_: self._received["grips"].append("grasp")),
            (hand.GripperHomingCommand, lambda *_: self._received["grips"].append("homing")),
        ]:
            command.handle = functools.partialmethod(_hooked, hook, command.handle)

    def _on_connect(self, command: Any, server: Any) -> bool:
        if refused := server is self._server and command.version != self._laid["version"]:
            command.reply(1, struct.pack("<H", self._laid["version"]))
        return refused

    def _on_move(self, command: Any, _: Any) -> bool:
        if refused := self._reflexed or self._stopped:
            command.reply(self._protocol.MoveStatus.kCommandNotPossibleRejected)
        return refused

    def _on_recovery(self, *_: Any) -> None:
        self._reflexed = False

    def _on_thresholds(self, command: Any, _: Any) -> None:
        self._received["joints_nm"] = command.upper_torque_thresholds_nominal
        self._received["wrench"] = command.upper_force_thresholds_nominal


def _hooked(command: Any, hook: Any, handle: Any, server: Any, **options: Any) -> None:
    """Show `hook` the command, then handle it as usual unless the hook has answered."""
    if not hook(command, server):
        handle(command, server, **options)


if __name__ == "__main__":
    socket.socket = _LoopbackSocket
    _Robot()._serve()
