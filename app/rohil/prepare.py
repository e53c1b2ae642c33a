"""Do now what the first launch would otherwise wait for: build the messages and fetch the trunk's weights."""

import os

from rohil.output import one_line_errors
from rohil.ros_setup import check_ros, ros_environment
from rohil_policies.hil.trunk import trunk_checksum

if __name__ == "__main__":
    with one_line_errors("rohil"):
        check_ros()
        ros_environment(os.environ)
        trunk_checksum()
