"""How long the skill server takes to answer over ROS, with 1,000 skills stored: idle, and while it learns.

    python benchmarks/skill_server.py

Each time is a client's, from making the request to holding the answer. No command is sent twice to one server.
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
LESSON = {"text": "pick up the peg and insert it into the hole", "kit": "square"}


def measure() -> None:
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

    def timed(name: str, request: Any) -> float:
        time.sleep(0.01)
        started = time.perf_counter()
        if error := awaited(clients[name].call_async(request)).error:
            sys.exit(error)
        return time.perf_counter() - started

    def both(texts: list[str], server: str) -> None:
        observations = np.random.default_rng(0).normal(size=(ACTIONS, 28)).tolist()
        requests = {
            "find": [srv.FindSkills.Request(text=text) for text in texts],
            "act": [srv.GetAction.Request(skill="nut_pick", observation=one) for one in observations],
        }
        for name, each in requests.items():
            seconds = [timed(name, request) for request in each]
            late = sum(one > TARGETS_S[name] for one in seconds)
            report(
                "skill server", service=name, server=server, over_target=late, of=len(each), **percentiles_ms(seconds)
            )

    texts = sys.stdin.read().splitlines()
    for client in clients.values():
        client.wait_for_service()
    learner.wait_for_server()
    first = timed("act", srv.GetAction.Request(skill="nut_pick", observation=[0.0] * 28))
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
                    [sys.executable, __file__, "client"], input=texts, text=True, env=environment, check=True
                )
            finally:
                server.send_signal(signal.SIGINT)


if __name__ == "__main__":
    measure() if sys.argv[1:] == ["client"] else main()
