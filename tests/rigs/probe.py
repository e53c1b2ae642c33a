"""A ROS node beside a graph. It prints what it hears as JSON, and sends the targets that it reads."""

import json
import select
import sys

import rclpy
from rclpy.executors import SingleThreadedExecutor

from rohil_nodes import topics
from rohil_nodes.conversions import stamp_of

rclpy.init()
node, last_command = rclpy.create_node("probe", namespace=sys.argv[1]), None


def say(topic, **fields):
    print(json.dumps([topic, fields]), flush=True)


def hear_command(message):
    global last_command
    last_command = message
    say("command", stamp=stamp_of(message), has_target=message.has_target)


def hear_weights(m):
    say("weights", updates=m.updates, online=m.online_size, demonstrations=m.demonstration_size, owed=m.owed_updates)


def position(pose):
    return [pose.position.x, pose.position.y, pose.position.z]


commands, executor = topics.ARM_COMMAND.publisher(node), SingleThreadedExecutor()
topics.ARM_COMMAND.subscribe(node, hear_command)
topics.WEIGHTS.subscribe(node, hear_weights)
topics.CUE.subscribe(node, lambda m: say("cue", stamp=stamp_of(m), role=m.role, text=m.text))
topics.ARM_STATE.subscribe(node, lambda m: say("arm", stamp=stamp_of(m), fault=m.fault, position=position(m.pose)))
topics.OBJECT_POSE.of("nut").subscribe(node, lambda m: say("nut", position=position(m.pose)))
executor.add_node(node)
while True:
    executor.spin_once(0.05)
    if select.select([sys.stdin], [], [], 0)[0]:
        if not (line := sys.stdin.readline()):
            break
        # In the actor's name, as if the actor had gone wrong.
        target, last_command.has_target = last_command.target, True
        target.position.x, target.position.y, target.position.z = json.loads(line)
        commands.publish(last_command)
