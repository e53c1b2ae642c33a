"""How commands and nodes end: a result on standard output, or a one-line cause and a non-zero exit."""

import errno
import json
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from rohil_workcell.errors import RohilError

INTERRUPTED = 130


def print_result(result: Mapping[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(result), flush=True)
        return
    for key, value in result.items():
        if value is not None:
            print(f"{key.replace('_', ' ')}: {round(value, 4) if isinstance(value, float) else value}", flush=True)


@contextmanager
def one_line_errors(who: str) -> Iterator[None]:
    try:
        yield
    except RohilError as error:
        sys.exit(f"{who}: {' '.join(str(error).split())}")
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        remedy = "; free some, and give the same command again" if error.errno == errno.ENOSPC else ""
        sys.exit(f"{who}: {cause}{remedy}")
