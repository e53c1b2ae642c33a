"""Reading the YAML that people type, and writing files so that a crash never leaves half of one."""

import difflib
import io
import json
import os
import reprlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from rohil_workcell.errors import InputError

MAX_YAML_BYTES = MAX_JSON_BYTES = 256 * 1024
_EMPTY = ("", "~", "null", "Null", "NULL")

Model = TypeVar("Model", bound=BaseModel)


def in_home(path: str | Path) -> Path:
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for `~typo`)


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    return ((info.context or {}).get("folder", Path()) / in_home(path)).absolute()


def _whole(value: Any) -> Any:
    with suppress(ValueError):
        if isinstance(value, str) and float(value).is_integer():
            return int(float(value))
    return value


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
WholeNumber = BeforeValidator(_whole)
"""Takes `10.0` and `5e3` too."""
RelativePath = Annotated[Path, AfterValidator(_beside_file)]
"""A path that counts from the folder of the file that holds it."""


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Says that `name` is not one of `valid`, with the nearest that is."""
    choices = list(valid)
    nearest = difflib.get_close_matches(str(name)[:100].lower(), choices, n=1)
    hint = f" (did you mean {nearest[0]}?)" if nearest else ""
    return f"unknown {kind} {reprlib.repr(name)}{hint}; valid: {', '.join(choices) or 'none'}"


def built_in_or_file(kind: str, given: str | Path, folder: Path) -> Path:
    """The YAML file of that name in `folder`, or else the user's own."""
    built_in = {path.stem: path for path in sorted(folder.glob("*.yaml"))}
    path = built_in.get(str(given).strip().lower(), in_home(given))
    if not (path.suffix or path.is_file()):
        raise InputError(f"{unknown(kind, str(given), built_in)}, or a YAML file")
    return path


class Section(BaseModel):
    """A mapping in a typed file. An unknown key is an error; a key left empty takes its default."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if isinstance(given, str) and given in _EMPTY:
            return {}
        if not isinstance(given, dict):
            return given
        keys = [spec.alias or name for name, spec in cls.model_fields.items()]
        for key in given:
            if key not in keys:
                raise ValueError(unknown("key", key, keys))
        return {key: value for key, value in given.items() if not (isinstance(value, str) and value in _EMPTY)}


def validate(model: type[Model], content: Any, source: str | Path) -> Model:
    """Builds `model`, or names the source, key and cause of the first mistake."""
    try:
        return model.model_validate(content, context={"folder": Path(source).parent})
    except ValidationError as errors:
        error = errors.errors()[0]
        key = ".".join(str(part) for part in error["loc"])
        message = error["msg"].removeprefix("Value error, ").replace("Input should", "it should")
        if error["type"] == "missing":
            cause = f"{key} is missing"
        elif error["type"] == "value_error":
            cause = f"{key}: {message}" if key else message
        elif error["type"] == "model_type":
            cause = f"{key or 'the file'} should hold `key: value` lines"
        else:
            cause = f"{key} is {reprlib.repr(error['input'])}; {message}"
        raise InputError(f"{source}: {cause}") from None


def changes_in(typed: Iterable[str]) -> dict[str, Any]:
    """From the `key=value` of each --set."""
    parts = [change.partition("=") for change in typed]
    if unclear := [key for key, separator, _ in parts if not separator]:
        raise InputError(f"--set is {reprlib.repr(unclear[0])}; it should be KEY=VALUE")
    return {key.strip(): value.strip() for key, _, value in parts}


def read_yaml(path: Path, model: type[Model]) -> Model:
    try:
        with path.open("rb") as file:
            text = file.read(MAX_YAML_BYTES + 1)
        if len(text) > MAX_YAML_BYTES:
            raise InputError(f"{path}: larger than the limit of {MAX_YAML_BYTES // 1024} kB")
        # Scalars stay text until their key gives them a type, so a serial number keeps its leading zeros.
        content = YAML(typ="base", pure=True).load(text)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except MarkedYAMLError as error:
        problem = " ".join(str(error.problem).split())[:200]
        before, pasted, _ = text.partition("\N{NO-BREAK SPACE}".encode())
        if pasted:  # It looks like a space, and YAML stumbles only further on.
            problem += f"; line {len((before + pasted).splitlines())} has a no-break space, so retype its spaces"
        raise InputError(f"{path}: line {error.problem_mark.line + 1}: {problem}") from None
    except YAMLError as error:
        raise InputError(f"{path}: not UTF-8 YAML: {str(error).splitlines()[0]}") from None
    except RecursionError:
        raise InputError(f"{path}: nested too deeply") from None
    return validate(model, content, path)


def read_json(path: Path, max_bytes: int = MAX_JSON_BYTES) -> Any:
    try:
        with path.open("rb") as file:
            return json.loads(file.read(max_bytes))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError):
        raise InputError(f"{path}: not JSON of at most {max_bytes // 1024} kB") from None


def as_yaml(content: BaseModel) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.representer.sort_base_mapping_type_on_output = False
    text = io.StringIO()
    yaml.dump(content.model_dump(mode="json", by_alias=True, exclude_none=True), text)
    return text.getvalue()


def write_yaml(path: Path, content: BaseModel) -> None:
    write_atomically(path, as_yaml(content).encode())


def update_yaml(path: Path, key: str, content: BaseModel) -> None:
    """Replace one top-level key, and keep the rest as it was typed, comments included."""
    yaml, text = YAML(pure=True), io.BytesIO()
    yaml.preserve_quotes, yaml.default_flow_style = True, None
    document = yaml.load(path.read_bytes())
    document[key] = content.model_dump(mode="json")
    yaml.dump(document, text)
    write_atomically(path, text.getvalue())


def write_atomically(path: Path, content: bytes) -> None:
    with _partial(path) as partial:
        with _naming(path), partial.open("r+b") as file:  # Not "wb", which would give up the room that was reserved.
            file.write(content)
            file.truncate()
            os.fsync(file.fileno())
        partial.replace(path)


@contextmanager
def reserved(path: Path, size: int) -> Iterator[None]:
    """Within this, one `write_atomically` of up to `size` bytes to `path` succeeds, even if the disk fills up."""
    with _partial(path) as partial:
        with _naming(path), partial.open("r+b") as file:
            os.posix_fallocate(file.fileno(), 0, max(size, 1))
        yield


def remove_partials(folder: Path) -> None:
    """What writers left when they were killed. None may be at work in `folder`."""
    for partial in folder.glob(".*.partial"):
        if partial.is_file():
            partial.unlink()


@contextmanager
def _partial(path: Path) -> Iterator[Path]:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{os.getpid()}.partial")
    try:
        partial.touch()
        yield partial
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """An error of an open file, such as a full disk, comes without its name."""
    try:
        yield
    except OSError as error:
        error.filename = error.filename or str(path)
        raise
