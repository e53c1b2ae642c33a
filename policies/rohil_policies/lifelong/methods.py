"""The methods, by the names that users give."""

from typing import Literal, NamedTuple

from rohil_policies.lifelong.clear import BufferOnly, Clear, LossOnly, PaperSdw, Sdw
from rohil_policies.lifelong.consolidation import Ewc, OnlineEwc, ProgressAndCompress
from rohil_policies.lifelong.sane import Sane
from rohil_policies.lifelong.sequential import Sequential


class Method(NamedTuple):
    learner: type[Sequential]
    weighted_by: Literal["functions", "model"] | None = None
    """What sets its weights at a switch: the two functions, or a language model directly."""


METHODS = {
    "sdw": Method(Sdw, "functions"),
    "sdw-fixed": Method(Sdw),
    "sdw-paper": Method(PaperSdw, "functions"),
    "sdw-buffer": Method(BufferOnly, "functions"),
    "sdw-loss": Method(LossOnly, "functions"),
    "sdw-direct": Method(PaperSdw, "model"),
    "clear": Method(Clear),
    "sequential": Method(Sequential),
    "ewc": Method(Ewc),
    "online-ewc": Method(OnlineEwc),
    "pnc": Method(ProgressAndCompress),
    "sane": Method(Sane),
}
