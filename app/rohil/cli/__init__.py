"""The `rohil` command. Each command imports what it needs when it runs, so that help comes at once."""

import os
import sys

import typer

from rohil import ONE_THREAD
from rohil.cli import bench, classifier, compute, data, harden, lifelong, report, reward, skills, task, teach
from rohil.output import INTERRUPTED, one_line_errors
from rohil.startup import spare_full_collections

app = typer.Typer(
    help="Teach a Franka Panda a task in minutes, on a CPU.\n\nExample: rohil hil run:=runs/first",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(teach.app)
app.add_typer(harden.app)
app.add_typer(lifelong.app)
app.add_typer(report.app)
app.add_typer(compute.app)
app.add_typer(bench.app)
app.add_typer(task.app, name="task")
app.add_typer(classifier.app, name="classifier")
app.add_typer(data.app, name="data")
app.add_typer(skills.app, name="skills")
app.add_typer(reward.app, name="reward")


def main() -> None:
    os.environ.update(ONE_THREAD)
    spare_full_collections()
    with one_line_errors("rohil"):
        try:
            app(prog_name="rohil")
        except KeyboardInterrupt:
            sys.exit(INTERRUPTED)
