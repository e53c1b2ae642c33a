"""The robot computer's side: what to ask the learner next, and what to do with its reply."""

import secrets
from collections.abc import Callable

import numpy as np
from safetensors import SafetensorError

from rohil.remote.messages import Opening, Reply, Request
from rohil.remote.outbox import Outbox, Standing
from rohil_policies.baselines.methods import make_trainer
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import Arrays, pack, read_arrays, unnest, unpack
from rohil_policies.hil.learner import store_learner
from rohil_workcell.errors import DeviceError

NEVER = 2**62
"""More updates than there ever are."""


class Courier:
    def __init__(self, run: RunFolder, opening: Opening, lockstep: bool, tell: Callable[[str], None]) -> None:
        self._run, self._opening, self._lockstep, self._tell = run, opening, lockstep, tell
        self._outbox, self._session, self._known = Outbox(run.path), secrets.token_hex(8), False
        self._held, self._weights = 0, -1
        self._saved = int(read_arrays(run.learner, "learner")["updates"]) if run.learner.exists() else 0
        self._shapes = _shapes(unnest("average", make_trainer(opening.training.recipe, opening.layout).to_arrays()))
        self.last = Reply()

    @property
    def has_parcel(self) -> bool:
        return self._outbox.parcel(self._held + 1).exists()

    def farewell(self) -> Request | None:
        """Asks for the learner's state, if the run folder lacks some of it."""
        if not self._known or self.last.updates <= self._saved:
            return None
        return Request(self._session, weights_from=NEVER, saved_updates=self._saved, save=True)

    def request(self) -> Request:
        if not self._known:
            state = self._run.learner.read_bytes() if self._run.learner.exists() else b""
            return Request(
                self._session, self._opening.model_dump_json(), state, weights_from=NEVER, saved_updates=NEVER
            )
        parcel = self._outbox.parcel(self._held + 1).read_bytes() if self.has_parcel else b""
        return Request(
            self._session,
            number=self._held + 1 if parcel else 0,
            episode=parcel[1:],
            more=any(parcel[:1]),
            weights_from=self._weights + 1,
            saved_updates=self._saved,
            save=self._outbox.save_wanted.exists(),
            eager=not self._lockstep,
        )

    def take(self, reply: Reply) -> None:
        if reply.refusal:
            raise DeviceError(f"the remote learner refuses: {reply.refusal[:300]}")
        if self._known and not reply.known:
            self._tell(
                f"the learner was restarted; it resumes from update {self._saved}, and is sent every episode again"
            )
        self._known, self._held, self.last = reply.known, reply.episodes, reply
        if reply.state:
            state = self._checked(reply.state, "average")
            store_learner(self._run, self._opening.training.recipe, state)
            self._saved = int(state["updates"])
        if reply.weights:
            weights = self._checked(reply.weights, "")
            self._outbox.put(self._outbox.weights, pack(weights, "weights"))
            self._weights = int(weights["updates"])
        # One that has restarted is behind the weights that the actor has, and one that is ahead still has to send them.
        owed = reply.owed_updates or int(reply.updates != self._weights)
        self._outbox.standing = Standing(reply.episodes, reply.updates, owed, self._saved)

    def _checked(self, content: bytes, policy: str) -> Arrays:
        """These will move the robot, and replace what the run holds."""
        try:
            arrays = unpack(content)
        except SafetensorError:
            arrays = {}
        weights = (
            unnest(policy, arrays) if policy else {name: each for name, each in arrays.items() if name != "updates"}
        )
        if "updates" not in arrays or _shapes(weights) != self._shapes:
            raise DeviceError(
                "the remote learner's weights do not fit this run; install the same rohil on both computers"
            )
        if not all(np.isfinite(array).all() for array in arrays.values()):
            raise DeviceError("the remote learner's weights are not finite; give the same command to resume")
        return arrays


def _shapes(arrays: Arrays) -> dict[str, tuple[int, ...]]:
    return {name: array.shape for name, array in arrays.items()}
