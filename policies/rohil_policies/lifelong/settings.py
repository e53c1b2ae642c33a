"""How a sequence is trained. Every method shares these."""

from typing import Annotated

from pydantic import Field

from rohil_workcell.files import Section, WholeNumber

Count = Annotated[int, WholeNumber, Field(ge=1)]


class Settings(Section):
    steps: Count = Field(50_000, le=10**10)
    """Of the environment, for each task in each round."""
    rounds: Count = Field(1, le=100)
    evaluations: Count = Field(2, le=1000)
    """Of all tasks, in each task's turn. The last is at its end."""
    episodes: Count = Field(50, le=10_000)
    """For each task in an evaluation."""
    envs: Count = Field(32, le=4096)
    unroll: Count = Field(20, le=1000)
    """Steps in a rollout."""
    batch: Count = Field(16, le=4096)
    """New rollouts in an update. CLEAR replays as many again."""
    updates: Count = Field(8, le=1000)
    """After each environment has played a rollout."""
    trust: float = Field(0.3, ge=0)
    """An action whose probability has since moved by this share is pushed no further, as in PPO. 0 is off."""
    learning_rate: float = Field(1e-3, gt=0, le=1)
    final_rate_share: float = Field(0.3, ge=0, le=1)
    """What the rate has fallen to at the end of a turn."""
    discount: float = Field(0.99, ge=0, le=1)
    trace: float = Field(0.95, ge=0, le=1)
    """V-trace's λ."""
    entropy_weight: float = Field(0.01, ge=0)
    clip_rewards: bool = False
    """To ±1, in training."""
    width: Count = Field(64, ge=8, le=1024)
    tell_task: bool = False
    """Whether the policy is told which task it is in."""
    replay_mb: float = Field(64, gt=0, le=1e6)
    """The most that replay may hold."""
    policy_cloning: float = Field(0.01, ge=0)
    value_cloning: float = Field(0.005, ge=0)
    """CLEAR's weights, and the most that the paper's SDW gives."""
    retention: float = Field(0.1, ge=0)
    """The most that our SDW gives to cloning the policy."""
    rehearsed: Annotated[int, WholeNumber] = Field(48, ge=0, le=4096)
    """Rollouts of the task at hand that our SDW replays in an update, the better paid more often."""
    ewc_weight: float = Field(1, ge=0)
    """Of the penalty of EWC, online EWC and Progress & Compress."""
