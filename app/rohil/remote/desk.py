"""The learner computer's side: it learns for whichever launch last opened a session."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch
from safetensors import SafetensorError

from rohil.remote.messages import Opening, Reply, Request
from rohil.runs import timestamp
from rohil_policies.data.run import RunFolder
from rohil_policies.data.tensors import Arrays, pack
from rohil_policies.hil.intake import PUBLISH_UPDATES, Intake
from rohil_policies.hil.learner import Learner
from rohil_workcell.errors import InputError
from rohil_workcell.files import write_atomically


class _Guest(Learner):
    """What it saves goes back to the robot's computer."""

    saved: tuple[int, bytes] = (-1, b"")

    def _store(self, state: Arrays) -> None:
        self.saved = self.updates, pack(state, "learner")


class Desk:
    def __init__(self, logs: Path, device: torch.device, tell: Callable[[str], None]) -> None:
        self._logs, self._device, self._tell = logs, device, tell
        self._session, self._displaced = "", set[str]()
        self._intake: Intake[_Guest] | None = None

    def work(self) -> bool:
        """One update, if any is owed."""
        if not (self._intake and self._intake.learner.owed):
            return False
        self._intake.learner.update()
        return True

    def answer(self, request: Request) -> Reply:
        if request.session in self._displaced:
            return Reply(refusal="another launch has taken it; a learner serves one run at a time")
        try:
            if request.opening and request.session != self._session:
                self._open(request)
            if not self._intake or request.session != self._session:
                return Reply()
            self._intake.take(request.number, request.episode, request.more)
        except (InputError, SafetensorError, ValueError, KeyError) as error:
            self._session, self._intake = "", None
            return Reply(refusal=f"{error}; is the same rohil installed on both computers?")
        return self._reply(self._intake, request)

    def _open(self, request: Request) -> None:
        opening, folder = Opening.model_validate_json(request.opening), RunFolder(self._logs / timestamp())
        if request.state:
            write_atomically(folder.learner, request.state)
        try:
            self._intake = Intake(_Guest(folder, opening.training, opening.layout, self._device))
        finally:
            folder.learner.unlink(missing_ok=True)
        self._displaced |= {self._session} - {""}
        self._session = request.session
        self._tell(f"learning from update {self._intake.learner.updates}; the losses go to {folder.tensorboard}")

    def _reply(self, intake: Intake[_Guest], request: Request) -> Reply:
        learner = intake.learner
        if request.save and learner.updates > request.saved_updates:
            learner.save()
        lead = learner.updates - request.weights_from
        is_due = lead >= 0 and (not learner.owed or (request.eager and lead >= PUBLISH_UPDATES))
        weights = pack(learner.weights().arrays | {"updates": np.array(learner.updates)}, "weights") if is_due else b""
        state = learner.saved[1] if learner.saved[0] > request.saved_updates else b""
        return Reply(known=True, weights=weights, state=state, **intake.standing())
