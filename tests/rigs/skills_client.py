"""Calls the skill server as each line of input says, and prints each answer as JSON."""

import json
import sys
from array import array

import rclpy
from action_msgs.msg import GoalStatus
from rclpy.action import ActionClient
from rohil_msgs import action, srv
from sensor_msgs.msg import Image

ENDS = {getattr(GoalStatus, f"STATUS_{name.upper()}"): name for name in ("succeeded", "canceled", "aborted")}
SERVICES = {"find": srv.FindSkills, "list": srv.ListSkills, "add": srv.AddSkill, "act": srv.GetAction}
ACTIONS = {"execute": action.ExecuteSkill, "learn": action.LearnSkill}

rclpy.init()
node, goals, heard = rclpy.create_node("client"), {}, {}
services = {name: node.create_client(kind, f"/rohil/skills/{name}") for name, kind in SERVICES.items()}
actions = {name: ActionClient(node, kind, f"/rohil/skills/{name}") for name, kind in ACTIONS.items()}


def awaited(future):
    rclpy.spin_until_future_complete(node, future)
    return future.result()


def plain(value):
    if isinstance(value, array):
        return value.tolist()
    return {name: getattr(value, name) for name in value.get_fields_and_field_types()}


def call(name, /, views=(), **fields):
    if views:
        fields["views"] = [Image(height=n, width=n, encoding="rgb8", data=bytes(3 * n * n)) for n in views]
    services[name].wait_for_service()
    return awaited(services[name].call_async(SERVICES[name].Request(**fields)))


def send(name, /, **fields):
    actions[name].wait_for_server()
    feedback = []
    goal = awaited(actions[name].send_goal_async(ACTIONS[name].Goal(**fields), lambda m: feedback.append(m.feedback)))
    if goal.accepted:
        goals[name], heard[name] = (goal, goal.get_result_async()), feedback
    return goal.accepted


def progress(name, beyond=0):
    while not goals[name][1].done() and not any(feedback.done > beyond for feedback in heard[name]):
        rclpy.spin_once(node)
    return heard[name]


def cancel(name):
    goals[name][0].cancel_goal_async()
    return result(name)


def result(name):
    answer = awaited(goals[name][1])
    return {
        "end": ENDS[answer.status],
        "error": answer.result.error,
        "report": json.loads(answer.result.report or "{}"),
    }


for verb, name, fields in map(json.loads, sys.stdin):
    answer = {each.__name__: each for each in (call, send, progress, cancel, result)}[verb](name, **fields)
    print(json.dumps(answer, default=plain), flush=True)
