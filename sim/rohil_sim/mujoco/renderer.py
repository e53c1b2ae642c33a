"""Headless, physically based colour and depth from MuJoCo's Filament renderer, on Vulkan."""

import os
from pathlib import Path

import mujoco
import numpy as np
from mujoco import mjrf
from mujoco.rendering.filament.model_scene import ModelScene
from wurlitzer import pipes

from rohil_workcell.errors import DeviceError
from rohil_workcell.pose import Pose

NEAR_M, FAR_M = 0.01, 4.0
AMBIENT_LUX = 15_000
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
        self._add_ambient_light((Path(mujoco.__file__).parent / "assets" / "ibl.ktx").read_bytes())
        self._targets: dict[tuple[mjrf.PixelFormat, int, int], mjrf.RenderTarget] = {}

    def render(
        self, data: mujoco.MjData, eye: Pose, resolution: tuple[int, int], fov_deg: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Colour, and depth in metres (0 where there is nothing), through the optical frame `eye`."""
        width, height = resolution
        half_height = NEAR_M * np.tan(np.radians(fov_deg / 2))
        camera = mjrf.Camera(
            pos=eye.position,
            forward=eye.rotation[:, 2],
            up=-eye.rotation[:, 1],
            frustum_bottom=-half_height,
            frustum_top=half_height,
            frustum_near=NEAR_M,
            frustum_far=FAR_M,
        )
        color, nearness = np.empty((height, width, 3), np.uint8), np.empty((height, width), np.float32)
        self._scene.update(data)
        self._draw(camera, _COLOR, color)
        self._draw(camera, _DEPTH, nearness)
        # The buffer is linear in inverse depth: 1 at the near plane and 0 at the far one.
        depth = 1 / (1 / FAR_M + nearness * (1 / NEAR_M - 1 / FAR_M))
        return color, np.where(nearness > 0, depth, np.float32(0))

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

    def _add_ambient_light(self, cubemap_ktx: bytes) -> None:
        config = mjrf.TextureConfig(
            width=len(cubemap_ktx),
            height=0,
            format=mjrf.PixelFormat.PIXEL_FORMAT_KTX,
            sampler_type=mjrf.SamplerType.TEXTURE_CUBE,
        )
        self._cubemap, image = self._context.create_texture(config), mjrf.TextureData()
        image.set_image(cubemap_ktx)
        self._cubemap.upload(image)
        params = mjrf.LightParams(type=mjrf.LightType.LIGHT_IMAGE, texture=self._cubemap, intensity=AMBIENT_LUX)
        self._ambient = self._context.create_light(params)
        self._scene.scene.add_light(self._ambient)
