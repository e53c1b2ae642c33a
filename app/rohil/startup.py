"""Starting and ending a process quickly."""

import atexit
import gc


def spare_full_collections() -> None:
    """Python would search torch's and SciPy's objects for garbage many times as they load, and again at exit.

    That is a third of the time that a short process takes.
    """
    young, middle, _ = gc.get_threshold()
    gc.set_threshold(young, middle, 200)
    atexit.register(gc.freeze)
