"""How long the skill server takes to answer over ROS, with 1,000 skills stored: idle, and while it learns.

    python benchmarks/skill_server.py

A time runs from making the request to holding the answer: by the wall, and as the processor time of client and server
together, which other work on the machine disturbs less. No command is sent twice.
"""

import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
from harness import percentiles_ms, report

from rohil.ros_setup import ros_environment

TARGETS_S = {"find": 0.03, "act": 0.005}
ACTIONS = 500
LESSON = {"text": "pick up the peg and insert it into the hole", "kit": "square", "reward": "written"}


def processor_seconds(pid: int) -> float:
    """This process's and that one's, in all their threads. The second clock is what clock_getcpuclockid(3) gives."""
    return time.process_time() + time.clock_gettime(~pid << 3 | 2)


def library_of(launcher: str) -> int:
    children = Path(f"/proc/{launcher}/task/{launcher}/children").read_text().split()
    return next(int(pid) for pid in children if "__node:=library" in Path(f"/proc/{pid}/cmdline").read_text())


def measure(launcher: str) -> None:
    import rclpy
    from rclpy.action import ActionClient
    from rohil_msgs import action, srv

    from rohil_nodes import topics

    rclpy.init()
    node = rclpy.create_node("benchmark")
    executor = rclpy.get_global_executor()
    executor.add_node(node)
    clients = {"find": topics.FIND_SKILLS.client(node), "act": topics.GET_ACTION.client(node)}
    learner = ActionClient(node, action.LearnSkill, topics.LEARN_SKILL)

    def awaited(future: Any) -> Any:
        executor.spin_until_future_complete(future)
        return future.result()

    def timed(name: str, request: Any) -> np.ndarray:
        before = np.array([time.perf_counter(), processor_seconds(library)])
        if error := awaited(clients[name].call_async(request)).error:
            sys.exit(error)
        return np.array([time.perf_counter(), processor_seconds(library)]) - before

    def both(texts: list[str], server: str) -> None:
        observations = np.random.default_rng(0).normal(size=(ACTIONS, 28)).tolist()
        requests = {
            "find": [srv.FindSkills.Request(text=text) for text in texts],
            "act": [srv.GetAction.Request(skill="nut_pick", observation=one) for one in observations],
        }
        for name, each in requests.items():
            times = np.transpose([timed(name, request) for request in each])
            for clock, seconds in zip(("wall", "processor"), times.tolist(), strict=True):
                late = {"over_target": sum(one > TARGETS_S[name] for one in seconds), "of": len(each)}
                report("skill server", service=name, server=server, clock=clock, **late, **percentiles_ms(seconds))

    texts = sys.stdin.read().splitlines()
    for client in clients.values():
        client.wait_for_service()
    learner.wait_for_server()
    library = library_of(launcher)
    first = timed("act", srv.GetAction.Request(skill="nut_pick", observation=[0.0] * 28))[0]
    report("skill server", service="act", first_ms=round(1000 * first, 1))
    both(texts[::2], "idle")
    feedback: list[Any] = []
    goal = awaited(learner.send_goal_async(action.LearnSkill.Goal(**LESSON), feedback.append))
    ending = goal.get_result_async()
    while not (feedback or ending.done()):
        executor.spin_once()
    both(texts[1::2], "learning")
    report("skill server", still_learning=not ending.done())


def main() -> None:
    from retrieval import COMMANDS, add_thousand, read_commands

    texts = "\n".join(text for text, _, _ in read_commands(COMMANDS / "held_out.csv"))
    with tempfile.TemporaryDirectory() as folder:
        add_thousand(Path(folder))
        with subprocess.Popen([sys.executable, "-m", "rohil", "skills", "serve", f"space:={folder}"]) as server:
            try:
                environment = os.environ | ros_environment(os.environ)
                subprocess.run(
                    [sys.executable, __file__, str(server.pid)], input=texts, text=True, env=environment, check=True
                )
            finally:
                server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    measure(sys.argv[1]) if sys.argv[1:] else main()
