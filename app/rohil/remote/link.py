"""A remote learner, as the actor sees it."""

from collections.abc import Callable

from rohil.remote.outbox import Outbox, Standing
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import pack, read_arrays
from rohil_policies.hil.learner import Weights


class RemoteLearner:
    def __init__(self, outbox: Outbox, wait_until: Callable[[Callable[[], bool]], None]) -> None:
        self._outbox, self._wait_until, self._added = outbox, wait_until, 0

    def add(self, episode: Episode, more: bool = False) -> None:
        self._send(pack(episode.to_arrays(), "episode"), more)

    def forget(self) -> None:
        self._send(b"", more=True)

    def catch_up(self) -> None:
        self._wait_until(lambda: self._is_level(self._outbox.standing))

    def weights(self) -> Weights:
        arrays = read_arrays(self._outbox.weights, "weights")
        return Weights(int(arrays.pop("updates")), arrays)

    def save(self) -> None:
        self._outbox.save_wanted.touch()
        self._wait_until(lambda: self._is_level(now := self._outbox.standing) and now.saved_updates >= now.updates)

    def _is_level(self, standing: Standing) -> bool:
        return standing.episodes == self._added and not standing.owed_updates

    def _send(self, content: bytes, more: bool) -> None:
        self._added += 1
        self._outbox.put(self._outbox.parcel(self._added), bytes([more]) + content)
