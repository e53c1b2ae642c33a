"""From a camera's frame to the square that a policy sees."""

import numpy as np
from PIL import Image

from rohil_workcell.devices import Camera, Frame
from rohil_workcell.task import View


def crop_box(view: View, width: int, height: int) -> tuple[float, float, float, float]:
    """Left, top, right and bottom, in pixels."""
    if view.crop:
        left, top, right, bottom = view.crop
        return left * width, top * height, right * width, bottom * height
    side = min(width, height)
    return (width - side) / 2, (height - side) / 2, (width + side) / 2, (height + side) / 2


def crop_color(color: np.ndarray, view: View) -> np.ndarray:
    picture = Image.fromarray(color)
    return np.array(picture.resize((view.size, view.size), Image.Resampling.BILINEAR, crop_box(view, *picture.size)))


def crop(frame: Frame, view: View) -> Frame:
    height, width = frame.color.shape[:2]
    box, size = crop_box(view, width, height), (view.size, view.size)
    depth = frame.depth
    if depth is not None:  # Averaging would invent surfaces across edges and holes.
        depth = np.array(Image.fromarray(depth).resize(size, Image.Resampling.NEAREST, box))
    scale = view.size / np.subtract(box[2:], box[:2])
    to_view = np.diag([*scale, 1.0])
    to_view[:2, 2] = (0.5 - np.array(box[:2])) * scale - 0.5
    return Frame(frame.stamp, crop_color(frame.color, view), depth, to_view @ frame.intrinsics)


class CroppedCamera:
    def __init__(self, camera: Camera, view: View) -> None:
        self._camera, self._view = camera, view

    def read(self) -> Frame | None:
        frame = self._camera.read()
        return frame and crop(frame, self._view)
