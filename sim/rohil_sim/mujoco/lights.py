"""A lighting condition as objects in a Filament scene."""

from itertools import chain

import mujoco
import numpy as np
from mujoco import mjrf

from rohil_sim.lighting.conditions import Lamp, Lighting
from rohil_sim.lighting.motion import LAMP_DISTANCE_M, place
from rohil_sim.lighting.sky import sky_and_lamps
from rohil_sim.mujoco.cubemap import SOURCE_KTX, Cubemap

AMBIENT_LUX = 15_000
LUX_PER_BRIGHTNESS = 74_000
"""What the source lamp gives at the fixture."""
RANGE_M = 10.0
SOFT_EDGE = 0.3
SHADOW_MAP_PIXELS = 512
_LIGHT_STREAM = 1
"""Keeps the light's random numbers apart from the world's, which come from the bare seed."""


class Lights:
    """All that shines at one shift towards a lighting, except for the source lamp. The lamps point at `aim`."""

    def __init__(self, context: mjrf.Context, lighting: Lighting | None, shift: float, aim: np.ndarray) -> None:
        self._aim, self.source_share = aim, 1 - shift
        ktx, self._lamps = SOURCE_KTX.read_bytes(), list[Lamp]()
        if lighting:
            sky, self._lamps = sky_and_lamps(lighting)
            ktx = Cubemap.source().plus(1 - shift, Cubemap.of(sky), shift * LUX_PER_BRIGHTNESS / AMBIENT_LUX).ktx()
        self._cubemap = _texture(context, ktx)
        self._ambient = context.create_light(
            mjrf.LightParams(type=mjrf.LightType.LIGHT_IMAGE, texture=self._cubemap, intensity=AMBIENT_LUX)
        )
        self._spots = [_spot(context, lamp, shift) for lamp in self._lamps]
        rng = np.random.default_rng(0)
        self._boxes = [[_box(context) for _ in place(lamp, aim, rng, 0)[1]] for lamp in self._lamps]

    def add_to(self, scene: mjrf.Scene) -> None:
        for light in (self._ambient, *self._spots):
            scene.add_light(light)
        for box in chain(*self._boxes):
            scene.add_renderable(box)

    def remove_from(self, scene: mjrf.Scene) -> None:
        for light in (self._ambient, *self._spots):
            scene.remove_light(light)
        for box in chain(*self._boxes):
            scene.remove_renderable(box)

    def move(self, seed: int, time_s: float) -> None:
        rng = np.random.default_rng([seed, _LIGHT_STREAM])
        for lamp, spot, boxes in zip(self._lamps, self._spots, self._boxes, strict=True):
            pose, strips = place(lamp, self._aim, rng, time_s)
            spot.set_pose(pose.position, -pose.rotation[:, 2])
            for box, strip in zip(boxes, strips, strict=True):
                box.set_size(strip.half_size_m)
                box.set_pose(strip.pose.position, strip.pose.rotation.ravel())


def _texture(context: mjrf.Context, ktx: bytes) -> mjrf.Texture:
    config = mjrf.TextureConfig(
        width=len(ktx), height=0, format=mjrf.PixelFormat.PIXEL_FORMAT_KTX, sampler_type=mjrf.SamplerType.TEXTURE_CUBE
    )
    texture, image = context.create_texture(config), mjrf.TextureData()
    image.set_image(ktx)
    texture.upload(image)
    return texture


def _spot(context: mjrf.Context, lamp: Lamp, shift: float) -> mjrf.Light:
    params = mjrf.LightParams(type=mjrf.LightType.LIGHT_SPOT)
    params.color, params.intensity = lamp.color, shift * lamp.brightness * LUX_PER_BRIGHTNESS * LAMP_DISTANCE_M**2
    params.cutoff, params.softness = np.degrees(np.arctan(lamp.radius_m / LAMP_DISTANCE_M)), SOFT_EDGE
    params.range, params.cast_shadow, params.shadow_map_size = RANGE_M, True, SHADOW_MAP_PIXELS
    return context.create_light(params)


def _box(context: mjrf.Context) -> mjrf.Renderable:
    box = context.create_renderable(mjrf.RenderableParams(cast_shadow=True, receive_shadow=False))
    box.set_geom_mesh(mujoco.mjtGeom.mjGEOM_BOX, 1, 1, 1)
    box.set_material(mjrf.Material(color=(0, 0, 0, 1)))
    return box
