"""The learner node, as the actor sees it."""

from collections import deque
from typing import Any

from rohil_msgs import srv
from std_srvs.srv import Trigger

from rohil_nodes import topics
from rohil_nodes.clients import RETRY_S, Caller
from rohil_nodes.conversions import byte_array
from rohil_nodes.process import Process
from rohil_policies.data.episode import Episode
from rohil_policies.data.tensors import pack, unpack
from rohil_policies.hil.learner import Weights


class RosLearner:
    def __init__(self, process: Process) -> None:
        self._process = process
        self._client, self._save = topics.ADD_EPISODE.client(process.node), Caller(process, topics.SAVE)
        self._weights = topics.Latest(process.node, topics.WEIGHTS)
        self._unacknowledged: deque[Any] = deque()
        self._added = 0
        process.node.create_timer(RETRY_S, self._send_next)
        process.spin_until(lambda: self._client.service_is_ready() and self._weights.message)

    def add(self, episode: Episode, more: bool = False) -> None:
        self._send(pack(episode.to_arrays(), "episode"), more)

    def forget(self) -> None:
        self._send(b"", more=True)

    def _send(self, content: bytes, more: bool) -> None:
        """Episodes go one at a time, in order. Only stored ones are waited for."""
        self._added += 1
        self._unacknowledged.append(srv.AddEpisode.Request(number=self._added, episode=byte_array(content), more=more))
        if len(self._unacknowledged) == 1:
            self._send_next()
        if more:
            self._process.spin_until(lambda: not self._unacknowledged)

    def catch_up(self) -> None:
        status = self._weights
        self._process.spin_until(lambda: status.message.episodes == self._added and not status.message.owed_updates)

    def weights(self) -> Weights:
        message = self._weights.message
        return Weights(message.updates, unpack(message.weights.tobytes()))

    def save(self) -> None:
        self._save(Trigger.Request())

    def _send_next(self) -> None:
        if self._unacknowledged:
            request = self._unacknowledged[0]
            self._client.call_async(request).add_done_callback(lambda _: self._acknowledged(request))

    def _acknowledged(self, request: Any) -> None:
        if self._unacknowledged and self._unacknowledged[0] is request:
            self._unacknowledged.popleft()
            self._send_next()
