"""The one exchange between the courier and the remote learner. Any request may be repeated, or come late."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel

from rohil_policies.hil.features import Layout
from rohil_policies.hil.recipes import Training


class Opening(BaseModel, frozen=True):
    version: Literal[1] = 1
    training: Training
    layout: Layout


@dataclass(frozen=True)
class Request:
    """As in rohil_msgs/Exchange."""

    session: str = ""
    opening: str = ""
    state: bytes = b""
    number: int = 0
    episode: bytes = b""
    more: bool = False
    weights_from: int = 0
    saved_updates: int = -1
    save: bool = False
    eager: bool = False


@dataclass(frozen=True)
class Reply:
    refusal: str = ""
    known: bool = False
    episodes: int = 0
    updates: int = 0
    owed_updates: int = 0
    online_size: int = 0
    demonstration_size: int = 0
    weights: bytes = b""
    state: bytes = b""
