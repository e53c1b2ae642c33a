import os

from filelock import FileLock
from hypothesis import settings

from rohil import ONE_THREAD
from rohil.startup import spare_full_collections

# Figures in tests are those of the CPU. The tests of a GPU take it back.
os.environ.setdefault("ROHIL_TEST_GPUS", os.environ.get("CUDA_VISIBLE_DEVICES", "0"))
os.environ.update(ONE_THREAD, CUDA_VISIBLE_DEVICES="")
spare_full_collections()
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

import numpy as np  # noqa: E402
import pytest  # noqa: E402

from rigs.cli import quick_run  # noqa: E402
from rohil_calibration.calibration import Calibration, Lens, Residuals  # noqa: E402
from rohil_workcell.pose import Pose  # noqa: E402


@pytest.fixture(scope="session")
def trained(tmp_path_factory, worker_id):
    """A small finished run. Copy it before changing it."""
    own = tmp_path_factory.getbasetemp()
    shared = own if worker_id == "master" else own.parent
    with FileLock(shared / "trained.lock"):
        if not (shared / "trained").exists():
            (shared / "trained").symlink_to(quick_run(tmp_path_factory.mktemp("training") / "run"))
    return (shared / "trained").resolve()


@pytest.fixture
def calibration():
    lens = Lens((640, 480), np.array([[430.0, 0, 322], [0, 432, 236], [0, 0, 1]]), np.array([-0.15, 0.05, 0, 0, 0]))
    residuals = Residuals(**dict.fromkeys(Residuals.model_fields, 1))
    return Calibration("tool", "001234", lens, Pose.from_vector([0.05, 0.01, -0.03, 0.1, -0.2, 1.5]), residuals)
