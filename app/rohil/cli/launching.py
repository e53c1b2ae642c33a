"""What the commands that start a graph share. The launch files ask them for it, and start it themselves."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

from typer import Exit, Option

from rohil.output import print_result

if TYPE_CHECKING:
    from rohil.graph import Graph

PrintGraph = Annotated[bool, Option("--graph", hidden=True, help="Print the processes, and start none.")]
PrintArguments = Annotated[bool, Option("--arguments", hidden=True, help="Print the launch arguments.")]


def launch(graph: "Graph", only_print: bool = False) -> None:
    if only_print:
        print_result(asdict(graph), True)
        return
    from rohil.supervisor import supervise

    raise Exit(supervise(graph))
