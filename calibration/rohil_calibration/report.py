"""The residuals as a picture."""

import io

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from rohil_calibration.solve import Solution


def report_png(name: str, solution: Solution) -> bytes:
    figure = Figure(figsize=(11, 6), layout="constrained")
    axes = figure.subplot_mosaic([["image", "position"], ["image", "rotation"]], width_ratios=(3, 2))
    figure.suptitle(_headline(name, solution))
    _draw_corners(axes["image"], solution)
    metres, radians = solution.refined.tool_errors.T
    for key, errors, unit in (("position", metres * 1000, "mm"), ("rotation", np.degrees(radians), "degrees")):
        axes[key].bar(np.arange(len(errors)) + 1, errors)
        axes[key].set(title=f"Arm against camera: {key}", xlabel="view", ylabel=unit)
        axes[key].locator_params(axis="x", integer=True)
    content = io.BytesIO()
    figure.savefig(content, format="png", dpi=100)
    return content.getvalue()


def _headline(name: str, solution: Solution) -> str:
    residuals = solution.calibration.residuals
    return (
        f"Camera {name}, on the {solution.calibration.mount}: "
        f"standard error {residuals.uncertainty_mm:.2f} mm and {residuals.uncertainty_deg:.3f}°\n"
        f"{residuals.views} views ({residuals.rejected_views} rejected), "
        f"{residuals.corners} corners ({residuals.rejected_corners} rejected), "
        f"{residuals.reprojection_px:.2f} px rms"
    )


def _draw_corners(axes: Axes, solution: Solution) -> None:
    pixels, errors = (np.vstack([view.corners.pixels for view in solution.views]), solution.refined.pixel_errors)
    width, height = solution.refined.lens.resolution
    arrows = axes.quiver(*pixels.T, *errors.T, np.linalg.norm(errors, axis=1), angles="xy", width=0.003)
    axes.set(title="Reprojection error of each corner", xlim=(0, width), ylim=(height, 0), aspect="equal")
    axes.figure.colorbar(arrows, label="px", shrink=0.7)
