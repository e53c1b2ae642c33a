"""The learner, for a robot on another computer."""

import os
from pathlib import Path

from rohil.progress import console
from rohil.remote.desk import Desk
from rohil.remote.messages import Request
from rohil.remote.network import LINK_VARIABLE, Link
from rohil_nodes import topics
from rohil_nodes.conversions import fields_of, from_fields
from rohil_nodes.process import Process
from rohil_policies.compute import choose_device

LOGS = Path("runs/learner")


def main(process: Process) -> None:
    link = Link.model_validate_json(os.environ[LINK_VARIABLE])
    desk = Desk(LOGS, device := choose_device(link.device), console.print)
    topics.EXCHANGE.serve(process.node, lambda request: fields_of(desk.answer(from_fields(Request, request))))
    console.print(f"learning on {device}, at {link.address}, for {link.peer}")
    while True:
        process.spin_once(0 if desk.work() else 0.1)
