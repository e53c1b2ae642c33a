"""`rohil relight`, `rohil finetune` and `rohil serve`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rohil.cli.launching import PrintGraph, launch
from rohil.cli.options import AsJson, Changes, Checkpoint, Device, checked
from rohil.output import print_result

app = Typer()

RunPath = Annotated[Path, Argument(help="The run folder.")]


@app.command()
def relight(
    run: RunPath,
    relighter: Annotated[str | None, Option(help="embedded (the default), jitter, folder or cosmos.")] = None,
    lights: Annotated[int | None, Option(help="For each episode. Default: 4.")] = None,
    hdri: Annotated[list[Path] | None, Option(help="An .exr or .hdr map; repeat it. Default: generated ones.")] = None,
    depth: Annotated[bool | None, Option(help="Use the recorded depth. Default: where there is any.")] = None,
    export: Annotated[Path | None, Option(help="Only write the recorded frames here, for another tool.")] = None,
    frames: Annotated[Path | None, Option(help="Take that tool's LIGHT/EPISODE/CAMERA/INDEX.png from here.")] = None,
    cosmos: Annotated[Path | None, Option(help="A checkout of Cosmos DiffusionRenderer, with its weights.")] = None,
    cosmos_python: Annotated[str | None, Option(help="The Python that runs it. Default: python, on PATH.")] = None,
    cosmos_offload: Annotated[bool | None, Option("--cosmos-offload", help="Slower, in less GPU memory.")] = None,
    name: Annotated[str | None, Option(help="Of this set of frames. Default: the relighter's.")] = None,
    device: Annotated[
        str | None, Option(help="cpu, cuda or cuda:N, for embedded or cosmos. Default: cuda if there is one.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Make copies of a run's frames under other lights. It resumes, and leaves the recording as it is.

    Example: rohil relight runs/usb --hdri lab.exr --hdri window.hdr
    """
    from rohil import relighting
    from rohil.progress import stages
    from rohil.relight_options import RelightOptions
    from rohil.runs import Run

    given = {"relighter": relighter, "name": name, "lights": lights, "hdri": hdri, "depth": depth, "export": export}
    tools = {"frames": frames, "cosmos": cosmos, "cosmos_python": cosmos_python, "cosmos_offload": cosmos_offload}
    options = checked(RelightOptions, **given, **tools, device=device)
    with stages() as show:
        if options.export:
            result = relighting.export(Run.open(run), options.export, show)
        else:
            settings, outside = options.split()
            result = relighting.relight(Run.open(run), settings, options.name, show, outside, options.shading_device())
    print_result(result, as_json)


@app.command()
def finetune(
    run: RunPath,
    out: Annotated[Path, Option(help="The new run folder.")],
    checkpoint: Checkpoint = None,
    relit: Annotated[str | None, Option(help="Which set of relit frames, if the run has several.")] = None,
    recipe: Annotated[str, Option(help="default, rohil (the paper's), or a YAML file.")] = "default",
    updates: Annotated[int | None, Option(help="Default: the recipe's.")] = None,
    changes: Changes = None,
    seed: int = 0,
    device: Device = None,
    as_json: AsJson = False,
) -> None:
    """Harden a policy against other lighting, offline. It relights first if need be.

    Example: rohil finetune runs/usb --out runs/usb-hardened
    """
    from rohil.hardening import Hardening, harden
    from rohil.progress import stages

    given = {"checkpoint": checkpoint, "relit": relit, "recipe": recipe, "updates": updates, "seed": seed}
    asked = checked(Hardening, run=run, out=out, device=device, changes=changes, **given)
    with stages() as show:
        result = harden(asked, show)
    print_result(result, as_json)


@app.command()
def serve(graph: PrintGraph = False) -> None:
    """Offer `rohil finetune` as the ROS 2 action /rohil/finetune, as `ros2 launch rohil finetune.launch.py` does.

    It takes one goal at a time, from this computer only, until Ctrl-C.

    Example: rohil serve
    """
    from rohil.graph import describe_finetuning

    launch(describe_finetuning(), graph)
