"""Franka's published limits for the Panda, and the impedance that both the robot and the simulator run."""

import numpy as np

JOINT_LOWER_RAD = np.array([-2.8973, -1.7628, -2.8973, -3.0718, -2.8973, -0.0175, -2.8973])
JOINT_UPPER_RAD = np.array([2.8973, 1.7628, 2.8973, -0.0698, 2.8973, 3.7525, 2.8973])
JOINT_TORQUE_NM = np.array([87.0, 87.0, 87.0, 87.0, 12.0, 12.0, 12.0])
JOINT_NAMES = tuple(f"panda_joint{number}" for number in range(1, 8))
ELBOW_JOINT = 2
"""Franka describes the redundant degree of freedom by the third joint's angle."""
GRIPPER_WIDTH_M = 0.08
FINGER_SPEED_M_S, GRASP_FORCE_N = 0.1, 60.0
"""How fast the opening changes, and how hard the hand is told to grasp."""

# SERL's gains, which have run on many Pandas.
STIFFNESS_N_PER_M = 2000.0
DAMPING_NS_PER_M = 89.0
STIFFNESS_NM_PER_RAD = 75.0
DAMPING_NMS_PER_RAD = 7.0
