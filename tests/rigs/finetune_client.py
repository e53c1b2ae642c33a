"""A client of the fine-tuning action. It tries each way that a goal can end, and prints what it saw as JSON."""

import json
import sys
import time
from pathlib import Path

import rclpy
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rohil_msgs.action import Finetune

ENDS = {getattr(GoalStatus, f"STATUS_{name.upper()}"): name for name in ("succeeded", "canceled", "aborted")}

rclpy.init()
node, run = rclpy.create_node("client"), Path(sys.argv[1])
client, feedback = ActionClient(node, Finetune, "/rohil/finetune"), []


def awaited(future):
    rclpy.spin_until_future_complete(node, future)
    return future.result()


def send(out, **fields):
    def hear(message):
        feedback.append((time.monotonic(), message.feedback.stage, message.feedback.done, message.feedback.total))

    goal = Finetune.Goal(**{"run": str(run), "out": str(run.with_name(out))} | fields)
    return awaited(client.send_goal_async(goal, hear))


def under_way(out):
    feedback.clear()
    goal = send(out, updates=1_000_000)
    while sum(stage == "updates" for _, stage, *_ in feedback) < 4:
        rclpy.spin_once(node)
    return goal, goal.get_result_async()


def ending(future):
    answer = awaited(future)
    return {"end": ENDS[answer.status], "error": answer.result.error, "report": answer.result.report}


def say(**seen):
    print(json.dumps(seen), flush=True)


client.wait_for_server()
say(**ending(send("bad", checkpoint=0).get_result_async()))
say(**ending(send("bad", run="").get_result_async()))
goal, result = under_way("cancelled")
second = send("second")
goal.cancel_goal_async()
say(**ending(result), second_accepted=second.accepted, feedback=feedback)
say(**ending(send("hardened", updates=3).get_result_async()))
goal, result = under_way("interrupted")
time.sleep(0.1)  # Half-way to the next feedback, when the server is at work and not inside rclpy.
say(ready_for="Ctrl-C")
say(**ending(result))
