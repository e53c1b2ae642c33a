"""`rohil doctor` and `rohil calibrate`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer, confirm

from rohil.cli.options import AsJson, BenchFile, Robot, RobotIp, Teleop, arguments
from rohil.output import print_result

app = Typer()
calibrate = Typer(help="Print a board or marker, and calibrate a camera.", no_args_is_help=True)
app.add_typer(calibrate, name="calibrate")


@app.command()
def doctor(
    robot: Annotated[str, Option(help="real checks everything; sim only what the simulator needs.")] = "real",
    bench: BenchFile = None,
    robot_ip: Annotated[str | None, Option(help="Also measure the link to this robot, under load.")] = None,
    yes: Annotated[bool, Option("--yes", help="Do not ask before taking control of the arm.")] = False,
    as_json: AsJson = False,
) -> None:
    """Check this computer and its devices, and say how to fix what fails.

    Example: rohil doctor --bench bench.yaml
    """
    from rohil.doctor import examine
    from rohil_workcell.bench import load_bench
    from rohil_workcell.errors import InputError

    given, findings = arguments(robot=robot, robot_ip=robot_ip), []
    if robot_ip and not (bench and given.robot == "real"):
        raise InputError("--robot-ip needs --robot real, and --bench for the payload that the arm carries")
    devices = load_bench(bench)
    if robot_ip and not yes:
        confirm("The arm will be under control for 5 s, holding its pose. Is everyone clear?", abort=True, err=True)
    for finding in examine(devices, given.robot == "real", robot_ip):
        findings.append(finding)
        if not as_json:
            print(f"{'ok  ' if finding.ok else 'FAIL'} {finding.name}: {finding.detail}")
            print(f"     fix: {finding.fix}\n" if finding.fix else "", end="")
    if as_json:
        print_result({"findings": list(map(asdict, findings))}, True)
    raise Exit(0 if all(finding.ok for finding in findings) else 1)


@calibrate.command()
def board(out: Annotated[Path, Option(help="An A4 PDF.")] = Path("board.pdf"), as_json: AsJson = False) -> None:
    """Write the ChArUco board, true to scale.

    Example: rohil calibrate board --out board.pdf
    """
    from rohil_calibration.printing import write_board_pdf

    write_board_pdf(out)
    print_result({"file": str(out)}, as_json)


@calibrate.command()
def marker(
    number: Annotated[int, Argument(metavar="ID", help="From 0 to 49.")],
    size_m: Annotated[float, Option(help="The side of the black square.")] = 0.04,
    out: Annotated[Path | None, Option(help="Default: marker-ID.pdf.")] = None,
    as_json: AsJson = False,
) -> None:
    """Write a marker to stick on an object.

    Example: rohil calibrate marker 7
    """
    from rohil_calibration.printing import write_marker_pdf

    write_marker_pdf(out := out or Path(f"marker-{number}.pdf"), number, size_m)
    print_result({"file": str(out)}, as_json)


@calibrate.command()
def camera(
    name: Annotated[str, Argument(help="As in the bench file.")],
    bench: BenchFile = None,
    out: Annotated[Path | None, Option(help="Default: the camera's `calibration`, or calibration/NAME.")] = None,
    robot: Robot = "sim",
    robot_ip: RobotIp = None,
    teleop: Teleop = None,
    as_json: AsJson = False,
) -> None:
    """Move the arm around the board, and find the camera's lens and pose.

    Example: rohil calibrate camera wrist --bench bench.yaml --robot real --robot-ip ADDRESS
    """
    from rohil.calibrating import calibrate

    print_result(calibrate(name, arguments(bench=bench, robot=robot, robot_ip=robot_ip, teleop=teleop), out), as_json)
