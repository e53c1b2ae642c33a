"""The lighting file, and the built-in ones. Angles are in the robot's base frame, as seen from the fixture."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from rohil_workcell.errors import InputError
from rohil_workcell.files import RelativePath, Section, WholeNumber, in_home, read_yaml, unknown
from rohil_workcell.hdri import HDRI_SUFFIXES, read_hdri

SETS = ("test", "tuning")
BLENDER_DATA = Path("/usr/share/blender")

Share = Annotated[float, Field(ge=0, le=1)]
Color = tuple[Share, Share, Share]
"""Linear RGB."""
Brightness = Annotated[float, Field(ge=0, le=100)]
"""Illuminance at the fixture, where 1 is what the source lamp gives a surface that faces it."""
Angle = Annotated[float, Field(ge=-360, le=360)]
WHITE = (1.0, 1.0, 1.0)


class Occluder(Section):
    """Parallel strips that slide across a beam: window bars, blinds, people. Lengths are those of the shadows."""

    width_m: float = Field(gt=0, le=2)
    spacing_m: float = Field(ge=0.02, le=20)
    """From the middle of one to the middle of the next."""
    speed_m_s: float = Field(0, ge=0, le=5)
    tilt_deg: Angle = 0
    """0 is upright, and 90 is level."""

    @model_validator(mode="after")
    def _leaves_gaps(self) -> Self:
        if self.width_m >= self.spacing_m:
            raise ValueError("width_m must be below spacing_m, or no light gets through")
        return self


class Beam(Section):
    """What moves the shadows of a light."""

    drift_deg: float = Field(10, ge=0, le=90)
    """How far it wanders to each side. It rises and sinks by a third of that."""
    drift_period_s: float = Field(12, ge=0.5, le=3600)
    occluders: tuple[Occluder, ...] = Field((), max_length=3)


class Lamp(Beam):
    azimuth_deg: Angle
    """0 is in front of the robot, 90 to its left and 180 behind it."""
    elevation_deg: float = Field(ge=5, le=85)
    brightness: Brightness
    color: Color = WHITE
    radius_m: float = Field(0.25, ge=0.03, le=0.6)
    """Of its pool of light."""


class Ambient(Section):
    """Light that is the same from all sides."""

    brightness: Brightness = 0
    color: Color = WHITE


class Panorama(Beam):
    """An HDRI. Its brightest part becomes a lamp, which casts shadows."""

    file: RelativePath
    brightness: Brightness = 1
    """Of the whole map, on a level surface."""
    color: Color = WHITE
    """A filter over it."""
    turn_deg: Angle = 0
    """Anticlockwise from above. At 0 the middle of the picture is in front of the robot."""
    key_gain: float = Field(1, ge=0, le=100)
    """Strengthens its lamp, and so its shadows. It comes on top of `brightness`."""


class Lighting(Section):
    version: Annotated[Literal[1], WholeNumber] = 1
    hdri: Panorama | None = None
    ambient: Ambient = Ambient()
    lamps: tuple[Lamp, ...] = Field((), max_length=4)

    @model_validator(mode="after")
    def _gives_light(self) -> Self:
        if not any(part and part.brightness and any(part.color) for part in (self.hdri, self.ambient, *self.lamps)):
            raise ValueError("it gives no light; add an hdri, ambient or lamps, with a brightness above 0")
        return self


def built_in(set_name: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted((Path(__file__).parent / set_name).glob("*.yaml"))}


def load_lights(given: str) -> dict[str, Lighting]:
    """By name, the lights of a set, or one: a built-in name, a YAML file or an HDRI. Their HDRIs are checked."""
    files = {name: path for set_name in SETS for name, path in built_in(set_name).items()}
    name, path = given.strip().lower(), in_home(given)
    if name in SETS:
        return {name: _load(path) for name, path in built_in(name).items()}
    if name in files:
        return {name: _load(files[name])}
    if not (path.suffix or path.is_file()):
        raise InputError(unknown("lighting", given, [*SETS, *files]) + ", or a .yaml, .exr or .hdr file")
    return {path.name: _load(path)}


def _load(path: Path) -> Lighting:
    lighting = Lighting(hdri=Panorama(file=path)) if path.suffix.lower() in HDRI_SUFFIXES else read_yaml(path, Lighting)
    if hdri := lighting.hdri:
        if hdri.file.is_relative_to(BLENDER_DATA) and not hdri.file.exists():
            raise InputError(f"lighting {path.stem} needs {hdri.file}; run `apt install blender-data`")
        radiance = read_hdri(hdri.file)
        if not radiance[: len(radiance) // 2].any():
            raise InputError(f"{hdri.file}: black above the horizon, so nothing lights the bench; is it upside down?")
    return lighting
