"""The settings of fine-tuning."""

from typing import Annotated, Literal

from pydantic import Field

from rohil_workcell.files import AnyCase, Section, WholeNumber

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0, le=1000)]


class Finetuning(Section):
    """The defaults are the paper's method, with the frozen copy looking at the original-light twin."""

    version: Annotated[Literal[1], WholeNumber] = 1
    updates: Annotated[int, WholeNumber] = Field(3000, ge=1, le=10_000_000)
    learning_rate: float = Field(5e-4, gt=0, le=0.1)
    """It falls to a third."""
    irr: bool = True
    """Illumination-Retention Replay. Without it, both halves of a batch are relit."""
    retention: Share = 0.75
    """α: the share of the policy's half that keeps the original light."""
    feature_anchor: Weight = 0.2
    action_anchor: Weight = 0.1
    action_distance: Annotated[Literal["mean", "kl"], AnyCase] = "mean"
    final_anchor_share: Share = 0.3
    """The anchors' weights fall in a straight line, to this share of them."""
    anchor_sees: Annotated[Literal["twin", "relit"], AnyCase] = "twin"
    """What the frozen copy is shown of a relit frame."""
    anchor_on: Annotated[Literal["demonstrations", "all"], AnyCase] = "demonstrations"
    reproject: bool = False
    """First fit the projection of the trunk's channels so that relit frames land on their twins."""
    light_swapping: float = Field(0, ge=0, le=3)
    """Add this much of what two lights do to some other frame to each relit one."""


FINETUNINGS = {
    "default": Finetuning(retention=0.25, anchor_on="all", reproject=True, light_swapping=0.7),
    "rohil": Finetuning(),
}
