import os

from hypothesis import settings

from rohil import ONE_THREAD

os.environ.update(ONE_THREAD)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

import pytest  # noqa: E402

from rigs.cli import quick_run  # noqa: E402


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A small finished run. Copy it before changing it."""
    return quick_run(tmp_path_factory.mktemp("trained") / "run")
