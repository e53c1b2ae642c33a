"""The default relighter: it shades the recorded surfaces anew, under an environment map."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from rohil_policies.compute import CPU
from rohil_policies.data.episode import Episode
from rohil_policies.relight.maps import Illumination, generate_map
from rohil_policies.relight.relighter import Relighter
from rohil_policies.relight.response import to_color
from rohil_policies.relight.shadows import MAP_PIXELS, Shadows, hand_edges
from rohil_policies.relight.surface import Surface

BRIGHTNESS = (0.3, 10.0)
"""The range of the new light, as multiples of the recorded one."""
MAX_SOURCE_SHARE = 0.6
"""Some of the recorded light stays on, as when a lamp is added to a room."""
MATERIAL_DOUBT = 0.5
"""Metal, gloss and wrong normals make a surface answer light in ways that no albedo tells: this much, in log."""
TONE_FREQUENCIES = (0.6, 0.6, 0.6, 1, 1, 1, 9)
"""Each light's guess is a random wave over `Scenes.tone`, so that like surfaces answer alike."""
NOISE_LEVELS = 1.0
CPU_BATCH_PIXELS, GPU_BATCH_PIXELS = 2**17, 2**20
"""Of the frames that are shaded together: few enough for a CPU's cache, and enough to keep a GPU busy."""


@dataclass(frozen=True, eq=False)
class EmbeddedRelighter(Relighter):
    lights: int
    maps: Sequence[np.ndarray] = ()
    """The user's. Without any, each light of each episode is a new map."""
    depth: bool = True
    device: torch.device = CPU
    """Shades the frames. Surfaces are estimated on the CPU, and lights are drawn there, so all devices agree."""

    def relight(self, episode: Episode, number: int, camera: str) -> Iterator[list[np.ndarray]]:
        for batch in self.batches(episode, number, camera):
            yield from map(list, batch.cpu().numpy())

    def batches(self, episode: Episode, number: int, camera: str) -> Iterator[Tensor]:
        """Each is frames × lights × H × W × 3, on the device."""
        if not self.depth:
            episode = replace(episode, record={k: v for k, v in episode.record.items() if k != f"{camera}.depth"})
        lights = [self._light(number, index) for index in range(self.lights)]
        size, indices = episode.observations[camera].shape[1], range(len(episode) + 1)
        rng = np.random.default_rng(number)
        noise = torch.tensor(NOISE_LEVELS * rng.standard_normal((3, 2 * size, size), np.float32), device=self.device)
        pixels = CPU_BATCH_PIXELS if self.device.type == "cpu" else GPU_BATCH_PIXELS
        count = max(pixels // max(size, MAP_PIXELS) ** 2, 1)
        for batch in (indices[start : start + count] for start in indices[::count]):
            scenes = Scenes(episode, camera, batch, self.device)
            grain = torch.stack([noise.narrow(1, int(rng.integers(size)), size) for _ in batch], dim=1)
            yield torch.stack([to_color(light.shade(scenes), grain) for light in lights], dim=1)

    def _light(self, number: int, index: int) -> "Light":
        rng = np.random.default_rng([number, index])
        if not self.maps:
            return Light(generate_map(rng), rng, self.device)
        given = self.maps[(number * self.lights + index) % len(self.maps)]
        return Light(np.roll(given, rng.integers(given.shape[1]), axis=1), rng, self.device)


class Scenes:
    """What all lights share of some frames: their surfaces, as 3 × frames × H × W on a device, and the hand."""

    def __init__(self, episode: Episode, camera: str, indices: range, device: torch.device) -> None:
        surfaces = [Surface.of(episode, camera, index) for index in indices]
        self.points, self.normals, self.to_eye, self.radiance, self.albedo = (
            torch.from_numpy(np.stack([getattr(each, name) for each in surfaces], axis=1)).to(device, torch.float32)
            for name in ("points", "normals", "to_eye", "radiance", "albedo")
        )
        self.seen = (self.normals * self.to_eye).sum(dim=0)
        self.tone = torch.cat([(self.albedo + 0.05).log_(), self.normals, torch.ones_like(self.normals[:1])])
        """What tells materials apart: log albedo and the normal. A row of ones gives the waves over them a phase."""
        tools = episode.record.get("tool_pose") if f"{camera}.pose" in episode.record else None
        self.hand = None if tools is None else hand_edges(tools[indices], device)


class Light:
    """One map, and one guess at all that a recording does not tell. Both hold for a whole episode."""

    def __init__(self, radiance: np.ndarray, rng: np.random.Generator, device: torch.device) -> None:
        illumination, tensor = Illumination.of(radiance), partial(torch.tensor, dtype=torch.float32, device=device)
        self._source_share = max(rng.uniform(-MAX_SOURCE_SHARE, MAX_SOURCE_SHARE), 0)
        gain = (1 - self._source_share) * float(np.exp(rng.uniform(*np.log(BRIGHTNESS))))
        self._soft = tensor(gain * illumination.soft)
        self._lamps = [
            (tensor(towards[None]), tensor(gain * color).view(3, 1, 1, 1), Shadows(towards, rng, device))
            for towards, color in illumination.lamps
        ]
        self._shininess = float(np.exp(rng.uniform(np.log(8), np.log(150))))
        self._gloss = rng.uniform(0, 0.04) * self._shininess
        self._waves = tensor(rng.normal(0, TONE_FREQUENCIES, (2, len(TONE_FREQUENCIES))))

    def shade(self, scenes: Scenes) -> Tensor:
        """It works in place where it can, which keeps a batch in the cache."""
        matte, glossy = torch.tensordot(self._waves, scenes.tone, 1).sin_()
        irradiance = torch.tensordot(self._soft[:, 1:], scenes.normals, 1).add_(self._soft[:, :1, None, None]).relu_()
        radiance = self._source_share * scenes.radiance
        for towards, color, shadows in self._lamps:
            facing = torch.tensordot(towards, scenes.normals, 1)[0]
            direct = shadows.lit(scenes.points, facing, scenes.hand).mul_(facing.relu())
            irradiance.addcmul_(color, direct)
            radiance.addcmul_(color, self._highlight(scenes, towards, facing).mul_(direct).mul_(1 + glossy))
        return radiance.addcmul_(scenes.albedo, irradiance.mul_((MATERIAL_DOUBT * matte).exp_()))

    def _highlight(self, scenes: Scenes, to_lamp: Tensor, facing: Tensor) -> Tensor:
        """Blinn and Phong's."""
        length = torch.tensordot(2 * to_lamp, scenes.to_eye, 1)[0].add_(2.001).sqrt_()
        halfway = (facing + scenes.seen).div_(length).clamp_(0.5, 1)
        return halfway.sub_(1).mul_(self._shininess).exp_().mul_(self._gloss)
