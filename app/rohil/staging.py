"""Making a file or folder whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from rohil_workcell.errors import InputError


@contextmanager
def staged(path: Path) -> Iterator[Path]:
    """Yields a hidden place to write, which becomes `path` if all goes well. Nothing is overwritten."""
    path = path.resolve()
    if path.exists() and (not path.is_dir() or any(path.iterdir())):
        raise InputError(f"{path}: already exists; choose another --out")
    path.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(".partial", ".rohil-", path.parent) as folder:
        yield Path(folder, path.name)
        Path(folder, path.name).replace(path)
