"""The settings of the one SAC implementation, and of the baselines beside it."""

from typing import Literal

from pydantic import Field

from rohil_workcell.files import Section


class Recipe(Section):
    """The defaults are HIL-SERL's published settings."""

    method: Literal["sac", "bc", "hg-dagger", "ibrl", "act"] = "sac"
    trunk_stages: int = 4
    """How many of ResNet-18's four stages run."""
    grid: int = 4
    """The side that the trunk's output is pooled to."""
    whitened_channels: int | None = None
    """Compress channels to this many by PCA, and standardise the state, both fitted on the demonstrations."""
    focus: bool = False
    """Weigh the whitened cells by `relevance`, so that clutter counts for little."""
    shifts: int = 4
    """Copies of each frame, moved by up to 4 pixels, that are stored. With 0, only the frame itself."""
    spatial_embeddings: int = 8
    """Per channel, in each camera's head. With 0, the head is one linear layer."""
    keypoints: int = 0
    """With any, each camera's head finds this many points in the image instead."""
    state_noise: float = 0
    """Blurs the standardised state in training, so that the policy looks rather than keeps going as it was."""
    bfloat16: bool = False
    """Run the trunk and the widest layer in it, on a processor that has instructions for it."""
    width: int = 256
    batch_size: int = 256
    """Half of it from each buffer."""
    discount: float = 0.97
    return_steps: int = 1
    learning_rate: float = 3e-4
    halving_updates: int | None = None
    """The learning rate falls as 1 / (1 + updates / this)."""
    target_tau: float = 0.005
    temperature: float = 0.01
    entropy_per_dimension: float = -0.5
    """The target for the temperature."""
    critic_updates_per_actor_update: int = 2
    updates_per_step: int = 2
    pretraining_updates: int = 0
    """On the demonstrations, before the first step."""
    imitation_weight: float = 0
    """Pulls the actor, and the encoder, towards what the operator did."""
    grip_imitation_weight: float = 0
    """The same for the grip. Without it, one step in fifty is too rare for its critic to find."""
    outcome_weight: float = 0
    """Trains the encoder to tell how far the tool is from where a successful episode ended."""
    average_tau: float = 1
    """The policy that acts is a running average of the learner's weights, at this rate."""
    chunk_steps: int = 1
    """How many actions ACT predicts at once."""

    @property
    def online(self) -> bool:
        """Whether the policy acts in training, or learns from the demonstrations alone."""
        return self.method not in ("bc", "act")

    @property
    def has_plain_agent(self) -> bool:
        """Whether its checkpoints hold the actor-critic `Agent`, and nothing else."""
        return self.method == "sac"

    def without_a_place(self) -> "Recipe":
        """For a task whose successes end anywhere: there is no goal to focus on, or to tell the way to.

        It stays in float32, the only precision in which its keypoints have been measured.
        """
        if not self.focus:
            return self
        changes = {"focus": False, "outcome_weight": 0, "imitation_weight": 2 * self.imitation_weight}
        changes |= {"keypoints": 16, "state_noise": 1.5, "pretraining_updates": 4000}
        return self.model_copy(update=changes | {"bfloat16": False})

    def updates_by(self, steps: int) -> int:
        return self.pretraining_updates + self.updates_per_step * steps


class Training(Section):
    """What a run is trained with. A run stores it whole, so it outlives changes to the recipes."""

    seed: int = Field(ge=0)
    inherited_steps: int = 0
    """Online steps that came from another run, and do not count towards this one's."""
    recipe: Recipe


_COMPACT = Recipe(
    trunk_stages=2,
    grid=8,
    whitened_channels=32,
    focus=True,
    shifts=0,
    spatial_embeddings=0,
    width=128,
    batch_size=128,
    return_steps=3,
    learning_rate=1e-3,
    halving_updates=4000,
    target_tau=0.01,
    temperature=0.003,
    entropy_per_dimension=-1,
    critic_updates_per_actor_update=1,
    pretraining_updates=1500,
    imitation_weight=2,
    grip_imitation_weight=0.3,
    outcome_weight=3,
    average_tau=0.005,
)
"""What `default` and the baselines share."""
_CHANGES: dict[str, dict[str, object]] = {
    "default": {"bfloat16": True},
    "bc": {"method": "bc", "pretraining_updates": 3000},
    "hg-dagger": {"method": "hg-dagger", "pretraining_updates": 3000},
    "ibrl": {"method": "ibrl", "average_tau": _COMPACT.target_tau},
    "act": {"method": "act", "pretraining_updates": 4000, "batch_size": 32, "chunk_steps": 5, "imitation_weight": 1},
}
RECIPES = {"hil-serl": Recipe()} | {name: _COMPACT.model_copy(update=changes) for name, changes in _CHANGES.items()}
