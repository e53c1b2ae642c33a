import re

import cv2
import numpy as np
import pytest
from PIL import Image

from rohil_calibration.board import DICTIONARY, MARKER_IDS, Board, Corners
from rohil_calibration.printing import write_board_pdf, write_marker_pdf
from rohil_workcell.errors import InputError


def page_of(write, path, monkeypatch):
    """The PDF's picture, at 4 pixels to a millimetre of the size that the file gives its page."""
    pages, save = [], Image.Image.save

    def keeping(image, file, kind, **options):
        pages.append(image)
        save(image, file, kind, **options)

    monkeypatch.setattr(Image.Image, "save", keeping)
    write(path)
    box = re.search(rb"/MediaBox \[ 0 0 (\S+) (\S+)", path.read_bytes())
    size_mm = np.array(box.groups(), float) * 25.4 / 72
    np.testing.assert_allclose(size_mm, (297, 210))
    return np.array(pages[0].convert("RGB").resize((4 * size_mm).round().astype(int).tolist(), Image.Resampling.BOX))


def test_the_board_and_its_ruler_are_true_to_scale(tmp_path, monkeypatch):
    page = page_of(write_board_pdf, tmp_path / "board.pdf", monkeypatch)
    corners = Board().find(page)
    assert len(corners) == 70
    assert np.ptp(corners.pixels / 4 - corners.points_m[:, :2] * 1000, axis=0).max() < 0.05
    assert (page[4 * 188 :, :, 0] < 200).sum(axis=1).max() / 4 == pytest.approx(200, abs=0.6)
    assert cv2.aruco.ArucoDetector(DICTIONARY).detectMarkers(page)[1].min() > max(MARKER_IDS)


def test_a_marker_is_true_to_scale(tmp_path, monkeypatch):
    page = page_of(lambda path: write_marker_pdf(path, 49, 0.05), tmp_path / "marker.pdf", monkeypatch)
    (outline,), ids, _ = cv2.aruco.ArucoDetector(DICTIONARY).detectMarkers(page)
    assert ids.ravel().tolist() == [49]
    np.testing.assert_allclose(np.ptp(outline.reshape(4, 2), axis=0) / 4, 50, atol=0.3)


@pytest.mark.parametrize(
    ("file", "marker_id", "size_m", "complaint"),
    [("m.pdf", 50, 0.04, "0 to 49"), ("m.pdf", 1, 40, "size is 40 m"), ("m.png", 1, 0.04, "end in .pdf")],
)
def test_a_marker_that_cannot_be_printed_is_refused(tmp_path, file, marker_id, size_m, complaint):
    with pytest.raises(InputError, match=complaint):
        write_marker_pdf(tmp_path / file, marker_id, size_m)
    assert not any(tmp_path.iterdir())


def test_a_square_in_millimetres_is_refused():
    with pytest.raises(InputError, match="square is 20 m"):
        Board(20)


def test_one_row_of_corners_fixes_no_pose():
    points = np.array([(x, y, 0) for y in range(2) for x in range(10)]) * 0.02
    assert Corners(points, points[:, :2]).fix_a_pose
    assert not Corners(points[:10], points[:10, :2]).fix_a_pose
