"""Failures that a user can put right. Commands and nodes print them as one line."""


class RohilError(Exception):
    """Its message says what is wrong, where, and what to do."""


class InputError(RohilError):
    """A file, argument or folder is wrong."""


class DeviceError(RohilError):
    """An arm, camera, input device or renderer is missing or refuses."""


class ResetBlockedError(RohilError):
    """A reset met too much force, or did not arrive, and stopped."""
