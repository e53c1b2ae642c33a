import cv2
import numpy as np
import pytest

from rohil_calibration.calibration import Calibration, Lens, Residuals
from rohil_workcell.pose import Pose

cv2.setNumThreads(1)


@pytest.fixture
def calibration():
    lens = Lens((640, 480), np.array([[430.0, 0, 322], [0, 432, 236], [0, 0, 1]]), np.array([-0.15, 0.05, 0, 0, 0]))
    residuals = Residuals(**dict.fromkeys(Residuals.model_fields, 1))
    return Calibration("tool", "001234", lens, Pose.from_vector([0.05, 0.01, -0.03, 0.1, -0.2, 1.5]), residuals)
