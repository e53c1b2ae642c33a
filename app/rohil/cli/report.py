"""`rohil report`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from rohil.cli.options import AsJson
from rohil.output import print_result

app = Typer()


@app.command()
def report(
    runs: Annotated[list[Path], Argument(help="The run folders.")],
    out: Annotated[Path, Option(help="The page to write.")] = Path("report.html"),
    as_json: AsJson = False,
) -> None:
    """Gather what runs hold into one HTML page of tables, curves, frames and video. It only reads them.

    Example: rohil report runs/usb runs/usb-hardened --out usb.html
    """
    from rohil.progress import console
    from rohil.report.page import write_report
    from rohil_workcell.files import in_home

    paths = list(map(in_home, runs))
    if any((path / "lifelong.json").exists() for path in paths):
        from rohil.lifelong import record, report

        print_result(report.write_report(list(map(record.Record.open, paths)), in_home(out)), as_json)
        return
    result = write_report(paths, in_home(out))
    if not as_json:
        del result["comparison"]
        for line in result.pop("unevaluated"):
            console.print(line)
        result["left_out"] = f"{len(lines)}, listed on the page" if (lines := result["left_out"]) else None
    print_result(result, as_json)
