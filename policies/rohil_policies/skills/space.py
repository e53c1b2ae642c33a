"""The Skill Space (ITS, section 3.2): a folder of skills that grows while it is in use.

A skill is a subfolder that appears and goes by one rename and never changes. So writers take turns, readers need no
lock, and a listing of names tells whether anything is new.
"""

import json
import os
import re
import shutil
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from rohil_policies.skills.card import CARD, Skill, read_card, write_card
from rohil_workcell.errors import InputError
from rohil_workcell.files import in_home, read_json, unknown, validate

SHIPPED = Path(__file__).parent / "shipped"
FIRST_USER_ID = 101
CHECKSUMS = "checksums.json"
WRITER_WAIT_S = 120
_STORED = re.compile(r"([0-9]{6,})-([a-z0-9_]+)")


def default_folder() -> Path:
    return user_data_path("rohil") / "skills"


@dataclass(frozen=True)
class _Entry:
    """Its id and name come from the folder's name, so a skill whose card is unreadable can still be named."""

    id: int
    name: str
    folder: Path
    card: Skill | None

    def checked(self) -> Skill:
        if self.id < FIRST_USER_ID:
            return read_card(self.folder)
        try:
            card = _stored_card(self.folder, self.id, self.name)
            _check_files(self.folder)
        except InputError as error:
            raise InputError(f"skill {self.id} ({self.name}) is damaged: {error}; remove it and add it again") from None
        return card


class SkillSpace:
    def __init__(self, folder: Path | None = None, shipped: Path = SHIPPED) -> None:
        self.folder = in_home(folder or default_folder()).absolute()
        cards = {path.parent: read_card(path.parent) for path in shipped.glob(f"*/{CARD}")}
        self._shipped = [_Entry(card.id, card.name, path, card) for path, card in cards.items()]
        self._seen: tuple[list[str] | None, list[_Entry]] = (None, [])

    def skills(self) -> list[Skill]:
        """By id, without those whose card is damaged."""
        return [entry.card for entry in self._entries() if entry.card is not None]

    def damaged(self) -> dict[int, str]:
        """What is wrong with each damaged skill, by id. It reads every model file."""
        problems = {}
        for entry in self._entries():
            try:
                entry.checked()
            except InputError as error:
                problems[entry.id] = str(error)
        return problems

    def __contains__(self, id_or_name: int | str) -> bool:
        return self._lookup(id_or_name) is not None

    def get(self, id_or_name: int | str) -> Skill:
        return self._entry(id_or_name).checked()

    def folder_of(self, skill: Skill) -> Path:
        """Where its model files are, once they have been checked."""
        entry = self._entry(skill.id)
        entry.checked()
        return entry.folder

    def add(self, card: Skill, write: Callable[[Path], None]) -> Skill:
        """`write` puts the model files into the empty folder that it is given. Other writers wait meanwhile."""
        card = validate(Skill, card.model_dump(), "the new skill")  # `model_copy` checks nothing, and names are paths.
        with self._writing() as staging:
            if card.name in self:
                raise InputError(f"{self.folder}: there is a skill named {card.name}; choose another name")
            staging.mkdir()
            write(staging)
            _seal(staging)
            skill = card.model_copy(update={"id": self._issue_id()})
            write_card(staging, skill)
            staging.rename(self.folder / f"{skill.id:06d}-{skill.name}")
        return skill

    def remove(self, id_or_name: int | str) -> None:
        with self._writing() as staging:
            entry = self._entry(id_or_name)
            if entry.id < FIRST_USER_ID:
                raise InputError(f"skill {entry.id} ({entry.name}) comes with rohil and cannot be removed")
            self._retire(entry.id)
            entry.folder.rename(staging)

    def _entries(self) -> list[_Entry]:
        try:
            names = os.listdir(self.folder)  # noqa: PTH208 (making 1,000 paths takes longer than listing them)
        except FileNotFoundError:
            names = []
        except OSError as error:
            raise InputError(f"{self.folder}: {error.strerror}; a Skill Space is a folder") from None
        seen_names, entries = self._seen
        if names != seen_names:
            known = {entry.folder.name: entry for entry in entries if entry.card is not None}
            stored = [known.get(name) or self._read(match) for name in names if (match := _STORED.fullmatch(name))]
            entries = sorted(self._shipped + stored, key=lambda entry: entry.id)
            self._seen = names, entries  # One assignment, so that threads may share a space.
        return entries

    def _read(self, match: re.Match[str]) -> _Entry:
        number, name, folder = int(match[1]), match[2], self.folder / match[0]
        try:
            return _Entry(number, name, folder, _stored_card(folder, number, name))
        except InputError:
            return _Entry(number, name, folder, None)

    def _lookup(self, id_or_name: int | str) -> _Entry | None:
        key = int(id_or_name) if re.fullmatch(r"[0-9]{1,18}", str(id_or_name)) else id_or_name
        return next((entry for entry in self._entries() if key in (entry.id, entry.name)), None)

    def _entry(self, id_or_name: int | str) -> _Entry:
        if (entry := self._lookup(id_or_name)) is None:
            message = unknown("skill", id_or_name, (entry.name for entry in self._entries()))
            raise InputError(message if len(message) < 400 else f"{message[:400].rpartition(',')[0]}, ...")
        return entry

    def _issue_id(self) -> int:
        used = [int(path.name) for path in (self.folder / ".ids").iterdir() if path.name.isdecimal()]
        number = max(FIRST_USER_ID - 1, *used, *(entry.id for entry in self._entries()), 0) + 1
        self._retire(number)
        return number

    def _retire(self, number: int) -> None:
        (self.folder / ".ids" / str(number)).touch()

    @contextmanager
    def _writing(self) -> Iterator[Path]:
        """Be the only writer. Gives a free path that readers ignore, and that is deleted afterwards."""
        staging = self.folder / ".staging"
        try:
            (self.folder / ".ids").mkdir(parents=True, exist_ok=True)
            with FileLock(self.folder / ".lock", timeout=WRITER_WAIT_S):
                shutil.rmtree(staging, ignore_errors=True)  # What a killed writer left.
                try:
                    yield staging
                finally:
                    shutil.rmtree(staging, ignore_errors=True)
        except Timeout:
            raise InputError(f"{self.folder}: another rohil has been writing for {WRITER_WAIT_S} s; stop it") from None
        except OSError as error:
            raise InputError(f"{self.folder}: could not change the Skill Space: {error}") from None


def _stored_card(folder: Path, number: int, name: str) -> Skill:
    card = read_card(folder)
    if (card.id, card.name) != (number, name):
        raise InputError(f"{folder / CARD}: its id and name are not those of its folder")
    return card


def _seal(folder: Path) -> None:
    """Note what the model files hold, and get them onto the disk before the skill can appear."""
    files = [path for path in sorted(folder.rglob("*")) if path.is_file() and path != folder / CARD]
    checksums = {str(path.relative_to(folder)): zlib.crc32(path.read_bytes()) for path in files}
    (folder / CHECKSUMS).write_text(json.dumps(checksums, indent=2))
    for path in (*files, folder / CHECKSUMS):
        with path.open("rb") as file:
            os.fsync(file.fileno())


def _check_files(folder: Path) -> None:
    checksums = read_json(folder / CHECKSUMS)
    if not isinstance(checksums, dict):
        raise InputError(f"{folder / CHECKSUMS}: should map file names to checksums")
    for name, checksum in checksums.items():
        path = folder / name
        if not path.is_file():
            raise InputError(f"{path} is missing")
        status = path.stat()
        if _checksum(path, status.st_size, status.st_ctime_ns) != checksum:
            raise InputError(f"{path} has changed")


@lru_cache(maxsize=4096)
def _checksum(path: Path, *stamp: int) -> int:
    """Read again only when `stamp` differs."""
    try:
        return zlib.crc32(path.read_bytes())
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
