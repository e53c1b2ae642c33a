"""NVIDIA's Cosmos DiffusionRenderer, through its own two scripts: frames to G-buffers, and those to relit frames."""

import hashlib
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from rohil_policies.data.episode import Episode
from rohil_policies.relight.images import read_image, write_images
from rohil_policies.relight.relighter import Relighter
from rohil_policies.relight.store import read_filmed
from rohil_workcell.errors import InputError, RohilError

SCRIPT = "cosmos_predict1/diffusion/inference/inference_{}_renderer.py"
LIGHTS = 4
"""Its script has this many maps, and takes no others."""
PASSES = ("basecolor", "normal", "depth", "roughness", "metallic")
SIZE, CHUNK_FRAMES = (1280, 704), 57
"""Its defaults. It stretches frames to this size, and fills a last chunk up with its last frame."""
BATCH_CHUNKS = 10
"""Each batch loads both models anew, and an interruption loses one stage of one batch."""
WORK = "cosmos-"


@dataclass(frozen=True)
class Cosmos:
    """An installation."""

    checkout: Path
    python: Path
    offload: bool = False
    gpu: str = ""
    """Its number. Default: Cosmos's choice."""

    @classmethod
    def find(cls, checkout: Path, python: str, offload: bool) -> "Cosmos":
        for script in map(SCRIPT.format, ("inverse", "forward")):
            if not (checkout / script).is_file():
                raise InputError(f"{checkout}: not a checkout of cosmos-transfer1-diffusion-renderer; no {script}")
        if not (program := shutil.which(os.path.expanduser(python))):  # noqa: PTH111 (a Path would lose `./`)
            raise InputError(f"{python}: no such program; give --cosmos-python the Python of Cosmos's environment")
        return cls(checkout.absolute(), Path(program).absolute(), offload)

    def run(self, stage: str, source: Path, out: Path, flags: Sequence[str], log: Path) -> None:
        command = [str(self.python), SCRIPT.format(stage), f"--dataset_path={source}", f"--video_save_folder={out}"]
        command += [f"--width={SIZE[0]}", f"--height={SIZE[1]}", f"--num_video_frames={CHUNK_FRAMES}"]
        command += ["--save_image=True", *flags]
        command += ["--offload_diffusion_transformer", "--offload_tokenizer"] * self.offload
        log.unlink(missing_ok=True)
        with log.open("xb") as file:
            status = subprocess.call(
                command, cwd=self.checkout, env=self._environment(), stdin=subprocess.DEVNULL, stdout=file, stderr=file
            )
        if status:
            last = log.read_text(errors="replace").strip().rpartition("\n")[2][:200] or "no output"
            raise RohilError(
                f"Cosmos's {stage} renderer ended with status {status} ({last}); see {log}. The same command resumes"
            )

    def _environment(self) -> dict[str, str]:
        """As its manual sets it, with its environment activated."""
        programs, prefix = self.python.parent, self.python.parent.parent
        search = os.pathsep.join([str(programs), *os.get_exec_path()])
        cuda = {"CUDA_HOME": str(prefix)} if (prefix / "conda-meta").is_dir() else {}
        gpu = {"CUDA_VISIBLE_DEVICES": _visible(int(self.gpu))} if self.gpu else {}
        return os.environ | cuda | gpu | {"PYTHONPATH": str(self.checkout), "PATH": search}


def _visible(number: int) -> str:
    """As torch counts: among the GPUs that this process was given."""
    if (given := os.environ.get("CUDA_VISIBLE_DEVICES")) is None:
        return str(number)
    if number >= len(cards := list(filter(None, given.split(",")))):
        raise InputError(f"device is cuda:{number}, but CUDA_VISIBLE_DEVICES names {len(cards)} GPUs")
    return cards[number]


class CosmosRelighter(Relighter):
    def __init__(self, cosmos: Cosmos, workspace: Path) -> None:
        self._cosmos, self._workspace = cosmos, workspace.absolute()
        self._lengths: dict[Path, int] = {}
        self._relit = Path()

    def prepare(self, episodes: Sequence[Path], cameras: Sequence[str]) -> None:
        """A damaged episode is named now, and not hours later."""
        self._lengths = {path: len(read_filmed(path, cameras)) + 1 for path in episodes}

    def rendered(self, cameras: Sequence[str]) -> Iterator[list[Path]]:
        """The prepared episodes, in batches. Each can be relit until the next is asked for."""
        for batch in self._batches(len(cameras)):
            self._render(batch, cameras)
            yield batch
            self._clear()

    def relight(self, episode: Episode, number: int, camera: str) -> Iterator[list[np.ndarray]]:
        count, height, width, _ = episode.observations[camera].shape
        try:
            for frame in _frame_names(number, camera, count):
                images = (read_image(self._relit / name, SIZE) for name in _relit_names(frame))
                yield [np.array(image.resize((width, height), Image.Resampling.BOX)) for image in images]
        except InputError as error:
            raise InputError(f"{error}; delete {self._relit}, and the same command renders it again") from None

    def _batches(self, cameras: int) -> Iterator[list[Path]]:
        batch, chunks = list[Path](), 0
        for path, length in self._lengths.items():
            batch.append(path)
            chunks += cameras * ceil(length / CHUNK_FRAMES)
            if chunks >= BATCH_CHUNKS:
                yield batch
                batch, chunks = [], 0
        if batch:
            yield batch

    def _render(self, batch: Sequence[Path], cameras: Sequence[str]) -> None:
        """A stage's folder gets its name once it is whole, so one that is there is not rendered again."""
        name = WORK + hashlib.sha256(" ".join(path.stem for path in batch).encode()).hexdigest()[:12]
        inverse, self._relit = self._workspace / f"{name}.inverse", self._workspace / f"{name}.forward"
        clips = product(batch, cameras)
        frames = [each for path, camera in clips for each in _frame_names(int(path.stem), camera, self._lengths[path])]
        if not inverse.exists():
            self._clear()
            with TemporaryDirectory(prefix=WORK, dir=self._workspace) as recorded:
                for path in batch:
                    write_images(path, cameras, Path(recorded))
                # Its default would drop all but the first chunk of a clip.
                flags = ["--group_mode=folder", "--chunk_mode=all", "--save_video=False", "--inference_passes", *PASSES]
                wanted = [f"gbuffer_frames/{frame}.{each}.jpg" for frame in frames for each in PASSES]
                self._stage("inverse", Path(recorded), inverse, flags, wanted)
        if not self._relit.exists():
            flags = ["--use_custom_envmap=True", "--envlight_ind", *map(str, range(LIGHTS))]
            wanted = [each for frame in frames for each in _relit_names(frame)]
            self._stage("forward", inverse / "gbuffer_frames", self._relit, flags, wanted)

    def _stage(self, stage: str, source: Path, out: Path, flags: Sequence[str], wanted: Sequence[str]) -> None:
        log = self._workspace / "cosmos.log"
        with TemporaryDirectory(prefix=WORK, dir=self._workspace) as scratch:
            draft = Path(scratch, stage)
            self._cosmos.run(stage, source, draft, flags, log)
            if absent := next((name for name in wanted if not (draft / name).is_file()), None):
                raise RohilError(f"Cosmos's {stage} renderer did not write {absent}; see {log}")
            draft.replace(out)

    def _clear(self) -> None:
        for folder in self._workspace.glob(f"{WORK}*"):
            shutil.rmtree(folder)


def _frame_names(number: int, camera: str, count: int) -> list[str]:
    return [f"{number:06d}/{camera}/{index // CHUNK_FRAMES:04d}.{index % CHUNK_FRAMES:04d}" for index in range(count)]


def _relit_names(frame: str) -> list[str]:
    return [f"relit_frames_{light:04d}/{frame}.jpg" for light in range(LIGHTS)]
