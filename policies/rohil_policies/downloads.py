"""Pretrained models, fetched once."""

from contextlib import suppress
from functools import cache
from pathlib import Path

from huggingface_hub import snapshot_download

from rohil_workcell.errors import DeviceError


@cache
def model_folder(repository: str, files: tuple[str, ...]) -> Path:
    # A download goes to the network even for files that it has, and a robot's computer should not.
    with suppress(OSError):
        folder = Path(snapshot_download(repository, allow_patterns=list(files), local_files_only=True))
        if (folder / "model.safetensors").exists():
            return folder
    try:
        return Path(snapshot_download(repository, allow_patterns=list(files)))
    except OSError as error:
        raise DeviceError(f"could not download {repository} from huggingface.co: {error}") from None
