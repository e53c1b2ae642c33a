"""On PYTHONPATH, this plugs the rigs' devices in under the real libraries of the nodes that use them."""

import atexit
import os
import signal
import sys

if "__node:=teleop" in sys.orig_argv:
    from rigs.spacemouse import install

    install(os.environ["RIG_SPACEMOUSE"])

if "__node:=cameras" in sys.orig_argv:
    from rigs.realsense import RealSenseRig
    from rohil_workcell.drivers import realsense

    camera = RealSenseRig()
    atexit.register(camera.close)
    realsense.usb_context = lambda: camera.context  # A software device exists only in the context that it joined.
    signal.signal(signal.SIGUSR1, lambda *_: camera.unplug())
    signal.signal(signal.SIGUSR2, lambda *_: camera.replug())
