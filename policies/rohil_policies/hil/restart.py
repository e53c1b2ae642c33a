"""Setting a run's learner back to a checkpoint."""

from pathlib import Path

import numpy as np

from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import nest, read_arrays, unnest, write_arrays


def restart_learner(run: RunFolder, checkpoint: Path, updates: int) -> None:
    """Training goes on from `checkpoint`'s weights, with a fresh optimiser, as if it had done `updates`."""
    weights = unnest("agent", read_arrays(checkpoint, "checkpoint"))
    networks = nest("agent", weights) | nest("target", weights) | nest("average", weights)
    write_arrays(run.learner, networks | {"updates": np.array(updates)}, "learner")
