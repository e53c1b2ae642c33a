"""The board and the markers as A4 pages, true to scale."""

import io
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from rohil_calibration.board import DICTIONARY, SQUARE_M, Board, check_marker_id
from rohil_workcell.errors import InputError
from rohil_workcell.files import write_atomically

PX_PER_MM = 20
PAGE_MM = (297, 210)
RULER_MM = 200
MARKER_SIZE_M = 0.04
MARKER_CELLS = 6
"""Across the black square."""
MARGIN_FACTOR = (MARKER_CELLS + 2) / MARKER_CELLS


def write_board_pdf(path: Path) -> None:
    square_mm = round(SQUARE_M * 1000)
    _write_page(path, Board().picture(square_mm * PX_PER_MM), f"rohil board, {square_mm} mm squares.")


def write_marker_pdf(path: Path, marker_id: int, size_m: float = MARKER_SIZE_M) -> None:
    """`size_m` is the side of the black square."""
    if not 0.01 <= size_m <= 0.13:
        raise InputError(f"the marker's size is {size_m:g} m; it must be from 0.01 to 0.13 m")
    picture = marker_picture(marker_id, round(size_m * 1000 * PX_PER_MM))
    cutting_line = np.pad(picture, 2)
    _write_page(path, cutting_line, f"rohil marker {marker_id}, {size_m * 1000:g} mm. Keep its white margin.")


def marker_picture(marker_id: int, side_px: int = 240) -> np.ndarray:
    """Grey levels. With its white margin of one cell, it is MARGIN_FACTOR times as wide as the marker."""
    check_marker_id(marker_id)
    marker = cv2.aruco.generateImageMarker(DICTIONARY, marker_id, side_px)
    return np.pad(marker, side_px // MARKER_CELLS, constant_values=255)


def _write_page(path: Path, picture: np.ndarray, caption: str) -> None:
    if path.suffix.lower() != ".pdf":
        raise InputError(f"{path}: the name must end in .pdf")
    page = Image.new("1", (PAGE_MM[0] * PX_PER_MM, PAGE_MM[1] * PX_PER_MM), 1)
    height, width = picture.shape
    page.paste(Image.fromarray(picture > 127), ((page.width - width) // 2, 95 * PX_PER_MM - height // 2))
    _draw_ruler(page, f"{caption} Print at 100 %: this line must measure {RULER_MM} mm.")
    content = io.BytesIO()
    page.save(content, "PDF", resolution=25.4 * PX_PER_MM, title=caption)
    try:
        write_atomically(path, content.getvalue())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def _draw_ruler(page: Image.Image, caption: str) -> None:
    draw, left, y = ImageDraw.Draw(page), (page.width - RULER_MM * PX_PER_MM) // 2, 191 * PX_PER_MM
    draw.line((left, y, left + RULER_MM * PX_PER_MM, y), width=5, fill=0)
    for mm in range(0, RULER_MM + 1, 10):
        x = left + mm * PX_PER_MM
        draw.line((x, y, x, y - (2 if mm % 50 else 4) * PX_PER_MM), width=5, fill=0)
    draw.text((left, y + 2 * PX_PER_MM), caption, font=ImageFont.load_default(3.5 * PX_PER_MM), fill=0)
