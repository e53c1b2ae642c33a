"""Headless, physically based colour and depth from MuJoCo's Filament renderer, on Vulkan."""

import os

import mujoco
import numpy as np
from mujoco import mjrf
from mujoco.rendering.filament.model_scene import ModelScene
from wurlitzer import pipes

from rohil_sim.lighting.conditions import Lighting
from rohil_sim.mujoco.lights import Lights
from rohil_sim.view import Shining, View
from rohil_workcell.errors import DeviceError
from rohil_workcell.pose import Pose

NEAR_M, FAR_M = 0.01, 4.0
_COLOR, _DEPTH = mjrf.PixelFormat.PIXEL_FORMAT_RGB8, mjrf.PixelFormat.PIXEL_FORMAT_R32F


def pinhole(width: int, height: int, fov_deg: float) -> np.ndarray:
    focal = height / 2 / np.tan(np.radians(fov_deg / 2))
    return np.array([[focal, 0, (width - 1) / 2], [0, focal, (height - 1) / 2], [0, 0, 1]])


class Renderer:
    """All calls must come from the thread that made it."""

    def __init__(self, model: mujoco.MjModel) -> None:
        os.environ.setdefault("LP_NUM_THREADS", "0")  # Small frames gain nothing from the learner's core.
        try:
            with pipes():  # Filament greets on standard output, which belongs to --json.
                self._context = mjrf.Context(mjrf.ContextConfig(graphics_api=mjrf.GraphicsApi.GRAPHICS_API_VULKAN))
        except ValueError:
            raise DeviceError("rendering needs Vulkan; run `apt install libvulkan1 mesa-vulkan-drivers`") from None
        self._scene = ModelScene(self._context, model)
        self._source_candelas = model.light_intensity.copy()
        self._source = self._lights = Lights(self._context, None, 0, np.zeros(3))
        self._lights.add_to(self._scene.scene)
        self._built: dict[tuple[Lighting, float], Lights] = {}
        self._targets: dict[tuple[mjrf.PixelFormat, int, int], mjrf.RenderTarget] = {}

    def picture(
        self, data: mujoco.MjData, view: View, light: Shining, depth: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        self._relight(light.lighting, light.shift, light.aim)
        self._update(data, light.seed, light.time_s)
        return self.color(*view), self._depth(*view) if depth else None

    def _relight(self, lighting: Lighting | None, shift: float, aim: np.ndarray) -> None:
        """Light adds up, so dimming the source to 1 − shift and the target to shift blends their radiance."""
        if lighting and shift and (lighting, shift) not in self._built:
            self._built[lighting, shift] = Lights(self._context, lighting, shift, aim)
        lights = self._built[lighting, shift] if lighting and shift else self._source
        if lights is not self._lights:
            self._lights.remove_from(self._scene.scene)
            lights.add_to(self._scene.scene)
            self._lights = lights

    def _update(self, data: mujoco.MjData, seed: int, time_s: float) -> None:
        """Pose the bench, and the lights as they are `time_s` into the episode of this seed."""
        self._scene.update(data)
        self._lights.move(seed, time_s)
        for index, candelas in enumerate(self._source_candelas):
            lamp = self._scene.get_light(index)
            lamp.set_intensity(self._lights.source_share * candelas)
            lamp.set_active(self._lights.source_share > 0)  # A dark lamp would still cost a shadow map.

    def color(self, eye: Pose, resolution: tuple[int, int], fov_deg: float) -> np.ndarray:
        """Through the optical frame `eye`."""
        color = np.empty((resolution[1], resolution[0], 3), np.uint8)
        self._draw(_camera(eye, fov_deg), _COLOR, color)
        return color

    def _depth(self, eye: Pose, resolution: tuple[int, int], fov_deg: float) -> np.ndarray:
        """In metres; 0 where there is nothing."""
        nearness = np.empty(resolution[::-1], np.float32)
        self._draw(_camera(eye, fov_deg), _DEPTH, nearness)
        # The buffer is linear in inverse depth: 1 at the near plane and 0 at the far one.
        depth = 1 / (1 / FAR_M + nearness * (1 / NEAR_M - 1 / FAR_M))
        return np.where(nearness > 0, depth, np.float32(0))

    def _draw(self, camera: mjrf.Camera, pixels: mjrf.PixelFormat, image: np.ndarray) -> None:
        height, width = image.shape[:2]
        if (pixels, width, height) not in self._targets:
            config = mjrf.RenderTargetConfig(color_format=pixels, width=width, height=height)
            self._targets[pixels, width, height] = self._context.create_render_target(config)
        request, target = mjrf.RenderRequest(), self._targets[pixels, width, height]
        request.scene, request.camera, request.target = self._scene.scene, camera, target
        request.viewport.width, request.viewport.height = width, height
        request.reflections = request.haze = request.skybox = False
        if pixels == _DEPTH:
            request.draw_mode = mjrf.DrawMode.DRAW_MODE_DEPTH
            request.post_processing = request.shadows = False
        read = mjrf.ReadRequest(target=target)
        read.set_buffer(image)
        self._context.wait_for_frame(self._context.render([request], [read]))


def _camera(eye: Pose, fov_deg: float) -> mjrf.Camera:
    half_height = NEAR_M * np.tan(np.radians(fov_deg / 2))
    return mjrf.Camera(
        pos=eye.position,
        forward=eye.rotation[:, 2],
        up=-eye.rotation[:, 1],
        frustum_bottom=-half_height,
        frustum_top=half_height,
        frustum_near=NEAR_M,
        frustum_far=FAR_M,
    )
