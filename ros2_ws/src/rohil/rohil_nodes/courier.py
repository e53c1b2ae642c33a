"""Carries episodes to a remote learner, and weights back. It is the only node of its graph that leaves loopback."""

import os
import time
from collections.abc import Callable

from rohil_msgs import srv

from rohil.progress import console
from rohil.remote.courier import Courier
from rohil.remote.messages import Opening, Reply, Request
from rohil.remote.network import LINK_VARIABLE, Link
from rohil.session import layout_of
from rohil_nodes import topics
from rohil_nodes.conversions import fields_of, from_fields
from rohil_nodes.process import Process
from rohil_nodes.stopping import was_interrupted
from rohil_policies.data.run import RunFolder
from rohil_workcell.errors import DeviceError

FIRST_CONTACT_S, PATIENCE_S, MAX_PATIENCE_S, POLL_S = 30.0, 2.0, 16.0, 0.05
SAVE_S = 10.0


class CourierNode:
    def __init__(self, process: Process, courier: Courier, link: Link) -> None:
        self._process, self._courier, self._link = process, courier, link
        self._client = topics.EXCHANGE.client(process.node)

    def spin(self) -> None:
        started, heard, patience_s = time.monotonic(), None, PATIENCE_S
        while True:
            if reply := self._exchange(self._courier.request, patience_s):
                if heard is False:
                    console.print("the learner is back")
                heard, patience_s = True, PATIENCE_S
                self._courier.take(reply)
                self._process.spin_for(0 if self._courier.has_parcel else POLL_S)
                continue
            if heard is None and time.monotonic() - started > FIRST_CONTACT_S:
                raise DeviceError(
                    f"no learner answers at {self._link.peer}; start `rohil learner address:={self._link.peer} "
                    f"peer:={self._link.address}` there, with the same ROS_DOMAIN_ID and keystore, and let UDP through"
                )
            if heard:
                heard = False
                console.print("the learner is silent; episodes are kept for it, and the actor keeps its weights")
            if self._client.service_is_ready():  # A slow link may just need longer.
                patience_s = min(2 * patience_s, MAX_PATIENCE_S)

    def save(self) -> None:
        if not (request := self._courier.farewell()):
            return
        if (reply := self._exchange(lambda: request, SAVE_S)) and reply.known:
            self._courier.take(reply)
        else:
            console.print("the learner did not answer, so the newest checkpoint is an earlier one; resuming catches up")

    def _exchange(self, request: Callable[[], Request], patience_s: float) -> Reply | None:
        if not self._client.wait_for_service(1):
            return None
        answer = self._client.call_async(srv.Exchange.Request(**fields_of(request())))
        deadline = time.monotonic() + patience_s
        self._process.spin_until(lambda: answer.done() or time.monotonic() > deadline)
        self._client.remove_pending_request(answer)
        return from_fields(Reply, answer.result()) if answer.done() else None


def main(process: Process) -> None:
    plan, folder = process.plan, RunFolder(process.plan.run)
    with folder.locked("learner"):
        opening = Opening(training=plan.training, layout=layout_of(plan.task))
        courier = Courier(folder, opening, plan.stepped, console.print)
        node = CourierNode(process, courier, Link.model_validate_json(os.environ[LINK_VARIABLE]))
        try:
            node.spin()
        except (KeyboardInterrupt, Exception):
            if not was_interrupted():
                raise
            console.print(
                f"the learner holds {courier.last.episodes} episodes, with {courier.last.online_size} online steps"
            )
            node.save()
            raise
