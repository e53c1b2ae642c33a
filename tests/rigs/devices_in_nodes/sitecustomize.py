"""On PYTHONPATH, this plugs the rigs' devices in under the real libraries of the nodes that use them."""

import os
import signal
import sys

if "rohil_nodes.teleop" in sys.orig_argv:
    from rigs.spacemouse import install

    install(os.environ["RIG_SPACEMOUSE"])

if "rohil_nodes.realsense" in sys.orig_argv:
    import pyrealsense2

    from rigs.realsense import RealSenseRig

    camera = RealSenseRig()
    pyrealsense2.context = lambda _settings: camera.context
    signal.signal(signal.SIGUSR1, lambda *_: camera.unplug())
    signal.signal(signal.SIGUSR2, lambda *_: camera.replug())
