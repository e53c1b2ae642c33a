"""A lighting as Isaac Gym can show it: one ambient colour and four suns, with no HDRI, beam or occluder."""

from functools import cache

import mujoco
import numpy as np

from rohil_sim.lighting.conditions import Lamp, Lighting
from rohil_sim.lighting.motion import place
from rohil_sim.lighting.sky import HEIGHT, WIDTH, sky_and_lamps
from rohil_sim.view import Shining
from rohil_workcell.hdri import directions

SOURCE_SUN, SOURCE_AMBIENT = 0.7, 0.25
"""What a brightness of 1, and the source's own ambient light, are in Isaac Gym's units."""
SUNS = 4


def directional(model: mujoco.MjModel, light: Shining) -> dict[str, list]:
    """Each sun is its colour, and the way to it. The brightest are kept."""
    shift = light.shift if light.lighting else 0
    ambient = np.full(3, (1 - shift) * SOURCE_AMBIENT)
    suns = [
        ((1 - shift) * color, -towards) for color, towards in zip(model.light_diffuse, model.light_dir, strict=True)
    ]
    if light.lighting:
        (sky, lamps), rng = _sky_and_lamps(light.lighting), np.random.default_rng(light.seed)
        ambient += shift * SOURCE_SUN * sky
        for lamp in lamps:
            pose, _ = place(lamp, light.aim, rng, light.time_s)
            suns.append((shift * lamp.brightness * np.array(lamp.color), pose.rotation[:, 2]))
    brightest = sorted(suns, key=lambda sun: -sun[0].sum())[:SUNS]
    return {
        "ambient": ambient.tolist(),
        "suns": [[(SOURCE_SUN * color).tolist(), way.tolist()] for color, way in brightest],
    }


@cache
def _sky_and_lamps(lighting: Lighting) -> tuple[np.ndarray, list[Lamp]]:
    """The sky becomes what it sheds on a level surface."""
    (sky, lamps), (towards, solid_angles) = sky_and_lamps(lighting), directions(HEIGHT, WIDTH)
    return np.tensordot(solid_angles * towards[..., 2].clip(min=0), sky, 2), lamps
