"""The default relighter: it shades the recorded surfaces anew, under an environment map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rohil_policies.data.episode import Episode
from rohil_policies.relight.maps import Illumination, generate_map
from rohil_policies.relight.relighter import Relighter
from rohil_policies.relight.response import to_color
from rohil_policies.relight.shadows import Shadows
from rohil_policies.relight.surface import Surface

BRIGHTNESS = (0.3, 10.0)
"""The range of the new light, as multiples of the recorded one."""
MAX_SOURCE_SHARE = 0.6
"""Some of the recorded light stays on, as when a lamp is added to a room."""
MATERIAL_DOUBT = 0.5
"""Metal, gloss and wrong normals make a surface answer light in ways that no albedo tells: this much, in log."""
TONE_FREQUENCIES = (0.6, 0.6, 0.6, 1, 1, 1, 9)
"""Each light's guess is a random wave over `_tone`, so that like surfaces answer alike."""
NOISE_LEVELS = 1.0


@dataclass(frozen=True, eq=False)
class EmbeddedRelighter(Relighter):
    lights: int
    maps: Sequence[np.ndarray] = ()
    """The user's. Without any, each light of each episode is a new map."""
    depth: bool = True

    def relight(self, episode: Episode, number: int, camera: str) -> Iterator[list[np.ndarray]]:
        if not self.depth:
            episode = replace(episode, record={k: v for k, v in episode.record.items() if k != f"{camera}.depth"})
        lights = [self._light(number, index) for index in range(self.lights)]
        size, tools = episode.observations[camera].shape[1], episode.record.get("tool_pose")
        has_pose = f"{camera}.pose" in episode.record
        rng = np.random.default_rng(number)
        noise = NOISE_LEVELS * rng.standard_normal((3, 2 * size, size), np.float32)
        for index in range(len(episode) + 1):
            surface, tool = Surface.of(episode, camera, index), tools[index] if has_pose and tools is not None else None
            tone, top = _tone(surface), rng.integers(size)
            yield [to_color(light.shade(surface, tone, tool), noise[:, top : top + size]) for light in lights]

    def _light(self, number: int, index: int) -> "Light":
        rng = np.random.default_rng([number, index])
        if not self.maps:
            return Light(generate_map(rng), rng)
        given = self.maps[(number * self.lights + index) % len(self.maps)]
        return Light(np.roll(given, rng.integers(given.shape[1]), axis=1), rng)


class Light:
    """One map, and one guess at all that a recording does not tell. Both hold for a whole episode."""

    def __init__(self, radiance: np.ndarray, rng: np.random.Generator) -> None:
        illumination = Illumination.of(radiance)
        self._source_share = max(rng.uniform(-MAX_SOURCE_SHARE, MAX_SOURCE_SHARE), 0)
        gain = (1 - self._source_share) * float(np.exp(rng.uniform(*np.log(BRIGHTNESS))))
        self._soft = gain * illumination.soft
        self._lamps = [
            (towards.astype(np.float32), (gain * color).astype(np.float32)[:, None, None], Shadows(towards, rng))
            for towards, color in illumination.lamps
        ]
        self._shininess = float(np.exp(rng.uniform(np.log(8), np.log(150))))
        self._gloss = rng.uniform(0, 0.04) * self._shininess
        self._waves = rng.normal(0, TONE_FREQUENCIES, (2, len(TONE_FREQUENCIES))).astype(np.float32)

    def shade(self, surface: Surface, tone: np.ndarray, tool: np.ndarray | None) -> np.ndarray:
        normals = surface.normals
        matte, glossy = np.sin(np.tensordot(self._waves, tone, 1))
        irradiance = np.maximum(np.tensordot(self._soft[:, 1:], normals, 1) + self._soft[:, :1, None], 0)
        radiance = self._source_share * surface.radiance
        for towards, color, shadows in self._lamps:
            facing = np.tensordot(towards, normals, 1)
            direct = np.maximum(facing, 0) * shadows.lit(surface.points, facing, tool)
            irradiance += color * direct
            radiance += color * (direct * (1 + glossy) * self._highlight(surface, towards, facing))
        return radiance + surface.albedo * irradiance * np.exp(MATERIAL_DOUBT * matte)

    def _highlight(self, surface: Surface, to_lamp: np.ndarray, facing: np.ndarray) -> np.ndarray:
        """Blinn and Phong's."""
        seen = np.einsum("chw,chw->hw", surface.normals, surface.to_eye)
        halfway = (facing + seen) / np.sqrt(2.001 + 2 * np.tensordot(to_lamp, surface.to_eye, 1))
        return self._gloss * np.exp(self._shininess * (halfway.clip(0.5, 1) - 1))


def _tone(surface: Surface) -> np.ndarray:
    """What tells materials apart: log albedo and the normal. A row of ones gives the waves over them a phase."""
    return np.concatenate([np.log(surface.albedo + 0.05), surface.normals, np.ones_like(surface.normals[:1])])
