"""The node that offers `rohil finetune` as an action."""

from typing import Any

from rohil_msgs.action import Finetune

from rohil.hardening import Hardening, harden
from rohil_nodes.goals import LATEST_CHECKPOINT, given_fields, serve_goals
from rohil_nodes.process import Process
from rohil_policies.work import Progress
from rohil_workcell.files import validate


def _finetune(goal: Any, progress: Progress) -> dict[str, Any]:
    return harden(validate(Hardening, given_fields(goal, checkpoint=LATEST_CHECKPOINT, updates=0), "goal"), progress)


def main(process: Process) -> None:
    serve_goals(process, Finetune, f"{process.node.get_namespace()}/finetune", _finetune)
