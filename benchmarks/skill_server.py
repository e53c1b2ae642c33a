"""How long the skill server takes to answer over ROS, with 1,000 skills stored: idle, and while it learns.

    python benchmarks/skill_server.py

No command is sent twice. services.py times the other services.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from harness import percentiles_ms, report
from retrieval import COMMANDS, add_thousand, read_commands
from ros_client import CLOCKS, Client, serving

from rohil.graph import describe_skills
from rohil.skills.plan import SkillArguments

TARGETS_S = {"find": 0.03, "act": 0.005}
ACTIONS = 500
LESSON = {"text": "pick up the peg and insert it into the hole", "kit": "square", "reward": "written"}


def measure(client: Client, texts: list[str]) -> None:
    from rclpy.action import ActionClient
    from rohil_msgs.action import LearnSkill

    from rohil_nodes import topics

    find, act = (client.timer("library", service) for service in (topics.FIND_SKILLS, topics.GET_ACTION))
    (learner := ActionClient(client.node, LearnSkill, topics.LEARN_SKILL)).wait_for_server()

    def both(texts: list[str], server: str) -> None:
        observations = np.random.default_rng(0).normal(size=(ACTIONS, 28)).tolist()
        times = {
            "find": [find(text=text) for text in texts],
            "act": [act(skill="nut_pick", observation=one) for one in observations],
        }
        for name, each in times.items():
            for clock, seconds in zip(CLOCKS, np.transpose(each).tolist(), strict=True):
                late = {"over_target": sum(one > TARGETS_S[name] for one in seconds), "of": len(each)}
                report("skill server", service=name, server=server, clock=clock, **late, **percentiles_ms(seconds))

    report("skill server", service="act", first_ms=round(1000 * act(skill="nut_pick", observation=[0.0] * 28)[0], 1))
    both(texts[::2], "idle")
    feedback: list[Any] = []
    goal = client.awaited(learner.send_goal_async(LearnSkill.Goal(**LESSON), feedback.append))
    ending = goal.get_result_async()
    while not (feedback or ending.done()):
        client.executor.spin_once()
    both(texts[1::2], "learning")
    report("skill server", still_learning=not ending.done())


def main() -> None:
    with TemporaryDirectory() as folder:
        add_thousand(space := Path(folder))
        with serving(describe_skills(SkillArguments(space=space)), space) as client:
            measure(client, [text for text, _, _ in read_commands(COMMANDS / "held_out.csv")])


if __name__ == "__main__":
    main()
