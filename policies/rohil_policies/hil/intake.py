"""Episodes that reach a learner by a way that may repeat them."""

from typing import Any, Generic, TypeVar

from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import unpack
from rohil_policies.hil.learner import Learner

PUBLISH_UPDATES = 50
"""How many updates newer weights must be to be worth sending while more are owed."""
AnyLearner = TypeVar("AnyLearner", bound=Learner)


class Intake(Generic[AnyLearner]):
    def __init__(self, learner: AnyLearner) -> None:
        self.learner, self.episodes = learner, 0

    def take(self, number: int, content: bytes, more: bool) -> bool:
        """Only the next in order, from 1. No content forgets all so far."""
        if number != self.episodes + 1:
            return False
        if content:
            self.learner.add(Episode.from_arrays(unpack(content)), more)
        else:
            self.learner.forget()
        self.episodes += 1
        return True

    def standing(self) -> dict[str, Any]:
        learner = self.learner
        sizes = {"online_size": len(learner.replay.online), "demonstration_size": len(learner.replay.demonstrations)}
        return {"episodes": self.episodes, "updates": learner.updates, "owed_updates": learner.owed, **sizes}
