"""A run's policy, for use from Python."""

from pathlib import Path

from rohil.runs import Run
from rohil.session import layout_of
from rohil_policies.hil.policy import Policy
from rohil_workcell.files import in_home


def load_policy(run: str | Path, checkpoint: int | None = None) -> Policy:
    """The policy saved at step `checkpoint`, or the latest. Call its `reset` at the start of each episode."""
    stored = Run.open(in_home(run))
    path = stored.folder.checkpoint(checkpoint)
    return Policy.from_checkpoint(path, stored.settings.training.recipe, layout_of(stored.task))
