"""The ChArUco board, and finding it in an image."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from rohil_workcell.errors import InputError

DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_100)
"""Coarse markers, which can be read when they are only 20 pixels wide."""
MARKER_IDS = range(50)
"""Free for objects. The board's markers follow them."""
SQUARES = (11, 8)
SQUARE_M = 0.02
MARKER_SHARE = 0.75
"""Of a square's side."""
MIN_CORNERS = 10


@dataclass(frozen=True, eq=False)
class Corners:
    points_m: np.ndarray
    """n × 3, in the board's frame."""
    pixels: np.ndarray
    """n × 2."""

    def __len__(self) -> int:
        return len(self.pixels)

    def only(self, kept: np.ndarray) -> "Corners":
        return Corners(self.points_m[kept], self.pixels[kept])

    @property
    def fix_a_pose(self) -> bool:
        """Whether there are enough, and not nearly all on one line."""
        if len(self) < MIN_CORNERS:
            return False
        across, along = np.linalg.eigvalsh(np.cov(self.points_m[:, :2].T))
        return bool(across > 0.15**2 * along)


@dataclass(frozen=True)
class Board:
    square_m: float = SQUARE_M
    """The side of a square, as measured on the print."""

    def __post_init__(self) -> None:
        if not 0.005 <= self.square_m <= 0.1:
            raise InputError(f"the board's square is {self.square_m:g} m; it must be from 0.005 to 0.1 m")

    @property
    def size_m(self) -> tuple[float, float]:
        """The width and height of `picture`."""
        return (SQUARES[0] + 1) * self.square_m, (SQUARES[1] + 1) * self.square_m

    def picture(self, square_px: int = 80) -> np.ndarray:
        """Grey levels, with a white margin of half a square. A multiple of 8 pixels draws it exactly."""
        size = (SQUARES[0] * square_px, SQUARES[1] * square_px)
        return np.pad(self._pattern.generateImage(size), square_px // 2, constant_values=255)

    def find(self, color: np.ndarray) -> Corners | None:
        """The inner corners that show in an RGB image, or None if they do not fix the board's pose."""
        grey = cv2.cvtColor(color, cv2.COLOR_RGB2GRAY)
        pixels, ids, _, _ = cv2.aruco.CharucoDetector(self._pattern).detectBoard(grey)
        if ids is None:
            return None
        points = np.array(self._pattern.getChessboardCorners(), float).reshape(-1, 3)[ids.ravel().astype(int)]
        corners = Corners(points, pixels.reshape(-1, 2).astype(float))
        return corners if corners.fix_a_pose else None

    @cached_property
    def _pattern(self) -> cv2.aruco.CharucoBoard:
        ids = MARKER_IDS.stop + np.arange(SQUARES[0] * SQUARES[1] // 2)
        return cv2.aruco.CharucoBoard(SQUARES, self.square_m, MARKER_SHARE * self.square_m, DICTIONARY, ids)


def check_marker_id(marker_id: int) -> None:
    if marker_id not in MARKER_IDS:
        raise InputError(
            f"the marker's id is {marker_id}; it must be from 0 to {MARKER_IDS[-1]} (the board has the rest)"
        )
