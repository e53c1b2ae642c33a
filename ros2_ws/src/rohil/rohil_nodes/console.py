"""The operator's console: topics in, keys out."""

import asyncio
import math
import os
import signal
import time
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from rclpy.subscription import Subscription
from std_msgs.msg import Bool

from rohil.console.controls import Controls
from rohil.console.episodes import episodes_page
from rohil.console.live import Live
from rohil.console.server import Page, serving
from rohil.console.settings import CONSOLE_VARIABLE, ConsoleSettings
from rohil.console.situation import ArmReading, Picture, Situation
from rohil.progress import console
from rohil.runs import Run
from rohil_nodes import conversions as convert
from rohil_nodes import topics
from rohil_nodes.process import Process
from rohil_nodes.stopping import on_stop_signals, was_interrupted
from rohil_workcell.devices import Cue, Role

REFRESH_S = 0.1
MAX_MESSAGES = 30
"""For each refresh. A topic that never runs dry must not keep a stop waiting."""


class ConsoleNode:
    """ROS and the web server take turns on one thread, so a page's handler may use `process.node` freely."""

    def __init__(self, process: Process) -> None:
        self._process, node = process, process.node
        self.settings = ConsoleSettings.model_validate_json(os.environ[CONSOLE_VARIABLE])
        joy, stop = topics.CONSOLE_JOY.publisher(node), topics.STOP.publisher(node)
        controls = Controls(
            self.settings.facing_deg,
            lambda operator: joy.publish(convert.joy_message(operator, time.time())),
            lambda stopped: stop.publish(Bool(data=stopped)),
        )
        self._situation = Situation(self.settings)
        self._live = Live(self._situation, controls)
        self._while_watched: list[Subscription] = []
        self._heard = 0
        self.subscribe(topics.OUTCOME, lambda message: self._situation.outcomes.append(convert.to_outcome(message)))

    def subscribe(self, topic: topics.Topic, callback: Callable[[Any], None]) -> Subscription:
        def counted(message: Any) -> None:
            self._heard += 1
            callback(message)

        return topic.subscribe(self._process.node, counted)

    def serve(self, more_pages: Sequence[Page] = ()) -> None:
        """Until the launch ends."""
        run = self.settings.run
        pages = [self._live.page, *([episodes_page(Run.open(run))] if run else []), *more_pages]
        on_stop_signals(lambda *_: on_stop_signals(signal.SIG_IGN))  # An exception would land in some page's handler.
        asyncio.run(self._serve(pages))
        raise KeyboardInterrupt

    async def _serve(self, pages: Sequence[Page]) -> None:
        async with serving(pages, self.settings.port) as address:
            console.print(f"console: {address}")
            while not was_interrupted():
                self._follow_viewers()
                self._take_messages()
                self._live.refresh()
                await asyncio.sleep(REFRESH_S)

    def _take_messages(self) -> None:
        for _ in range(MAX_MESSAGES):
            before = self._heard
            self._process.spin_once(0)
            if self._heard == before:
                return

    def _follow_viewers(self) -> None:
        """With no page open, the other nodes send nothing extra."""
        if self._live.watched and not self._while_watched:
            self._while_watched = [self.subscribe(topic, hear) for topic, hear in self._listeners().items()]
        while self._while_watched and not self._live.watched:
            self._process.node.destroy_subscription(self._while_watched.pop())

    def _listeners(self) -> dict[topics.Topic, Callable[[Any], None]]:
        situation = self._situation

        def arm(state: Any) -> None:
            force = state.wrench.force
            situation.arm = ArmReading(math.hypot(force.x, force.y, force.z), state.fault)

        def picture(camera: str, image: Any) -> None:
            situation.pictures[camera] = Picture(convert.stamp_of(image), convert.to_color(image))

        def heartbeat(beat: Any) -> None:
            if beat.node in situation.heartbeats:
                situation.heartbeats[beat.node].set({"cores": beat.cores, "resident_bytes": beat.resident_bytes})

        return {
            topics.ARM_STATE: arm,
            topics.HEARTBEAT: heartbeat,
            topics.ACTIVITY: lambda m: situation.activity.set((Cue(Role(m.role), m.text), m.operator_in_control)),
            topics.CONFIDENCE: lambda m: situation.confidence.set(
                {"probability": m.probability, "threshold": m.threshold}
            ),
            topics.UPDATES: lambda m: setattr(situation, "updates", m.data),
            **{topics.COLOR.of(f"cameras/{name}/view"): partial(picture, name) for name in self.settings.cameras},
        }


def main(process: Process) -> None:
    ConsoleNode(process).serve()
