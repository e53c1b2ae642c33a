"""The parts that skills handle. A kit is one part and the fixture that it goes on or into."""

from dataclasses import dataclass, replace

from rohil_workcell.errors import InputError
from rohil_workcell.files import unknown


@dataclass(frozen=True)
class Kit:
    """A part's frame is at the middle of its underside, a fixture's where it stands on the table. z points up."""

    name: str
    scene: str
    part: str
    fixture: str
    actions: tuple[str, str, str]
    """The basic skills that assemble it, in order."""
    width_m: float
    """Across the part's flats, which face along y."""
    height_m: float
    sides: int
    """Of the part's outline; 0 is round."""
    grasp_m: float
    """How far above the part's underside the hand takes it."""
    mouth_m: float
    """The height of the bolt's tip, or of the hole's rim."""
    seat_m: float
    """How far below that the part comes to rest."""
    shaft_m: float
    """The width of the bolt, or of the peg."""
    clearance_m: float
    """How much wider than that the opening is."""
    lead_in_m: float
    """The radius of the opening's rounded edge."""
    turns: float = 0
    """From the start of the thread until the nut is tight."""
    density_kg_m3: float = 7800
    """The simulator's pads hold parts of up to some 80 g without creep, so the large ones are not steel."""

    @property
    def fit_sides(self) -> int:
        """How many ways round the part fits; 0 is any."""
        return 0 if self.turns else self.sides


NUT = Kit(
    name="m16",
    scene="nut_bolt",
    part="nut",
    fixture="bolt",
    actions=("pick", "place", "screw"),
    width_m=0.024,
    height_m=0.013,
    sides=6,
    grasp_m=0.013,
    mouth_m=0.04,
    seat_m=0.008,
    shaft_m=0.016,
    clearance_m=0.0006,
    lead_in_m=0.003,
    turns=1,
)
PEG = Kit(
    name="round",
    scene="peg_hole",
    part="peg",
    fixture="hole",
    actions=("pick", "place", "insert"),
    width_m=0.016,
    height_m=0.05,
    sides=0,
    grasp_m=0.04,
    mouth_m=0.03,
    seat_m=0.02,
    shaft_m=0.016,
    clearance_m=0.0006,
    lead_in_m=0.005,
)
KITS = {
    kit.name: kit
    for kit in (
        NUT,
        replace(NUT, name="m12", width_m=0.018, height_m=0.011, shaft_m=0.012, lead_in_m=0.002),
        replace(NUT, name="m20", width_m=0.03, height_m=0.016, shaft_m=0.02, density_kg_m3=2700),
        replace(NUT, name="square_nut", sides=4),
        PEG,
        replace(PEG, name="thin", width_m=0.012, shaft_m=0.012),
        replace(PEG, name="tight", clearance_m=0.0002, lead_in_m=0.001),
        replace(
            PEG,
            name="square",
            sides=4,
            width_m=0.024,
            shaft_m=0.024,
            clearance_m=0.0004,
            lead_in_m=0.001,
            density_kg_m3=1400,
        ),
    )
}
DEFAULT_KITS = {kit.scene: kit for kit in (NUT, PEG)}


def kit_for(scene: str, name: str | None = None) -> Kit:
    if scene not in DEFAULT_KITS:
        raise InputError(unknown("scene", scene, DEFAULT_KITS))
    kits = {kit.name: kit for kit in KITS.values() if kit.scene == scene}
    if name is not None and name.lower() not in kits:
        raise InputError(unknown(f"{scene} kit", name, kits))
    return kits[name.lower()] if name else DEFAULT_KITS[scene]
