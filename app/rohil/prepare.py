"""Do now what the first launch would otherwise wait for: build the messages and fetch the pretrained weights."""

import os

from rohil.output import one_line_errors
from rohil.ros_setup import check_ros, ros_environment
from rohil_policies.downloads import model_folder
from rohil_policies.hil.trunk import trunk_checksum
from rohil_policies.rewards import reader
from rohil_policies.skills.retrieval import sbert

if __name__ == "__main__":
    with one_line_errors("rohil"):
        check_ros()
        ros_environment(os.environ)
        trunk_checksum()
        for model in (sbert, reader):
            model_folder(model.REPOSITORY, model.FILES)
