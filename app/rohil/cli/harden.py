"""`rohil relight` and `rohil finetune`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rohil.cli.options import AsJson, Checkpoint, checked
from rohil.output import print_result

app = Typer()

RunPath = Annotated[Path, Argument(help="The run folder.")]


@app.command()
def relight(
    run: RunPath,
    relighter: Annotated[str | None, Option(help="embedded (the default) or jitter.")] = None,
    lights: Annotated[int | None, Option(help="For each episode. Default: 6.")] = None,
    hdri: Annotated[list[Path] | None, Option(help="An .exr or .hdr map; repeat it. Default: generated ones.")] = None,
    depth: Annotated[bool, Option(help="Use the recorded depth, where there is any.")] = True,
    name: Annotated[str | None, Option(help="Of this set of frames. Default: the relighter's.")] = None,
    as_json: AsJson = False,
) -> None:
    """Make copies of a run's frames under other lights. It resumes, and leaves the recording as it is.

    Example: rohil relight runs/usb --hdri lab.exr --hdri window.hdr
    """
    from rohil import relighting
    from rohil.progress import stages
    from rohil.runs import Run

    settings = checked(relighting.Relighting, relighter=relighter, lights=lights, hdris=hdri, depth=depth)
    with stages() as show:
        result = relighting.relight(Run.open(run), settings, name, show)
    print_result(result, as_json)


@app.command()
def finetune(
    run: RunPath,
    out: Annotated[Path, Option(help="The new run folder.")],
    checkpoint: Checkpoint = None,
    relit: Annotated[str | None, Option(help="Which set of relit frames, if the run has several.")] = None,
    recipe: Annotated[str, Option(help="default, rohil (the paper's), or a YAML file.")] = "default",
    updates: Annotated[int | None, Option(help="Default: the recipe's.")] = None,
    seed: int = 0,
    as_json: AsJson = False,
) -> None:
    """Harden a policy against other lighting, offline. It relights first if need be.

    Example: rohil finetune runs/usb --out runs/usb-hardened
    """
    from rohil.hardening import Hardening, harden
    from rohil.progress import stages

    given = {"checkpoint": checkpoint, "relit": relit, "recipe": recipe, "updates": updates, "seed": seed}
    asked = checked(Hardening, run=run, out=out, **given)
    with stages() as show:
        result = harden(asked, show)
    print_result(result, as_json)
