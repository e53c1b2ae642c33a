"""Setting a run's learner back to a checkpoint."""

from pathlib import Path

import numpy as np

from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import nest, read_arrays, unnest, write_arrays
from rohil_workcell.files import write_atomically


def restart_learner(run: RunFolder, checkpoint: Path, updates: int) -> None:
    """Training goes on from `checkpoint`'s weights, with a fresh optimiser, as if it had done `updates`."""
    weights = unnest("agent", read_arrays(checkpoint, "checkpoint"))
    networks = nest("agent", weights) | nest("target", weights) | nest("average", weights)
    write_arrays(run.learner, networks | {"updates": np.array(updates)}, "learner")


def roll_back(run: RunFolder, checkpoint: Path, updates: int) -> None:
    """Also makes it the latest checkpoint, so that the rejected policy is not the one deployed."""
    write_atomically(run.checkpoint_at(int(run.checkpoint().stem) + 1), checkpoint.read_bytes())
    restart_learner(run, checkpoint, updates)
