"""A lighting as the renderer needs it: light from all around, which casts no shadow, and lamps, which do."""

import cv2
import numpy as np

from rohil_sim.lighting.conditions import Beam, Lamp, Lighting, Panorama
from rohil_workcell.hdri import directions, read_hdri

HEIGHT, WIDTH = 64, 128
KEY_RADIUS_DEG = 20
"""What lies this near the direction that lights the bench most becomes an HDRI's lamp."""
MIN_KEY_ELEVATION_DEG = 20
"""A lower one is raised to this: it would only graze the bench, and cast no shadow on it."""
LUMINANCE = np.array([0.2126, 0.7152, 0.0722])


def sky_and_lamps(lighting: Lighting) -> tuple[np.ndarray, list[Lamp]]:
    """The sky is an equirectangular map of radiance, in units of brightness per steradian."""
    sky = np.full((HEIGHT, WIDTH, 3), lighting.ambient.color) * lighting.ambient.brightness / np.pi
    if lighting.hdri is None:
        return sky, list(lighting.lamps)
    rest, key = _split_off_key(_radiance(lighting.hdri), lighting.hdri)
    return sky + rest, [key, *lighting.lamps]


def _radiance(hdri: Panorama) -> np.ndarray:
    small = cv2.resize(read_hdri(hdri.file), (WIDTH, HEIGHT), interpolation=cv2.INTER_AREA)
    towards, solid_angles = directions(HEIGHT, WIDTH)
    on_level = np.sum(small @ LUMINANCE * solid_angles * towards[..., 2].clip(min=0))
    return np.roll(small, -round(hdri.turn_deg / 360 * WIDTH), axis=1) * hdri.color * hdri.brightness / on_level


def _split_off_key(radiance: np.ndarray, hdri: Panorama) -> tuple[np.ndarray, Lamp]:
    towards, solid_angles = directions(HEIGHT, WIDTH)
    above = towards[..., 2] > 0
    x, y, z = brightest = towards[above][np.argmax((radiance @ LUMINANCE * towards[..., 2])[above])]
    in_key = above & (towards @ brightest > np.cos(np.radians(KEY_RADIUS_DEG)))
    rgb = solid_angles[in_key] @ radiance[in_key]
    key = Lamp.model_construct(  # A sun may pass the limits on what people type.
        azimuth_deg=np.degrees(np.arctan2(y, x)),
        elevation_deg=max(np.degrees(np.arcsin(z)), MIN_KEY_ELEVATION_DEG),
        brightness=rgb.max() * hdri.key_gain,
        color=tuple(rgb / (rgb.max() or 1)),
        **{name: getattr(hdri, name) for name in Beam.model_fields},
    )
    return np.where(in_key[..., None], 0, radiance), key
