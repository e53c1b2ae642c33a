"""Skills made for a test, and a client of the skill server."""

import json
import os
import subprocess
import sys
from pathlib import Path

import torch

from rohil.ros_setup import ros_environment
from rohil_policies.skills.card import Skill
from rohil_policies.skills.column import Column
from rohil_policies.skills.storage import NETWORK, save_network
from rohil_workcell.assembly.facts import BLOCK_SIZE
from rohil_workcell.assembly.jobs import ACTION_SIZE

TAUGHT_RUN = Path(__file__).parents[1] / "app/stored/v1"


def add_drifter(space, name, description, actions=("pick",), scene="nut_bolt", kit=None):
    """An untrained skill that only rises."""
    network = Column(BLOCK_SIZE * max(actions.count("pick"), 1), ACTION_SIZE)
    with torch.no_grad():
        network.head.bias[2] = 0.5
    card = Skill(name=name, description=description, model="network", scene=scene, kit=kit, actions=actions)
    return space.add(card, lambda folder: save_network(folder, network))


def add_damaged(space, name):
    skill = add_drifter(space, name, "Grab the nut.")
    (space.folder_of(skill) / NETWORK).write_bytes(b"half a file")


class Client:
    """In a process of its own, which finds ROS as a launch's nodes do."""

    def __init__(self, domain):
        environment = os.environ | {"ROS_DOMAIN_ID": domain} | ros_environment(os.environ)
        command = ["timeout", "300", sys.executable, "-P", Path(__file__).with_name("skills_client.py")]
        self._process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=environment
        )

    def __call__(self, verb, name, /, **fields):
        print(json.dumps([verb, name, fields]), file=self._process.stdin, flush=True)
        return json.loads(self._process.stdout.readline())

    def pursue(self, name, /, **fields):
        assert self("send", name, **fields)
        return self("result", name)

    def close(self):
        self._process.terminate()
        self._process.communicate()
