"""Writing MJCF from numbers."""

from xml.etree.ElementTree import Element, SubElement

import numpy as np

from rohil_workcell.pose import Pose

__all__ = ["VISUAL", "Element", "add", "placed", "wxyz"]

VISUAL = {"contype": 0, "conaffinity": 0}


def add(parent: Element, tag: str, /, **attributes: object) -> Element:
    text = {key: " ".join(map(str, np.ravel(np.array(value)))) for key, value in attributes.items()}
    return SubElement(parent, tag, text)


def wxyz(pose: Pose) -> np.ndarray:
    return pose.quaternion[[3, 0, 1, 2]]


def placed(pose: Pose) -> dict[str, np.ndarray]:
    return {"pos": pose.position, "quat": wxyz(pose)}
