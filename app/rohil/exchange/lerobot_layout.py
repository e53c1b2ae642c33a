"""Where things lie in a LeRobot dataset v3, and what our features are called there."""

from pathlib import Path

from rohil_workcell.task import Task

VERSION = "v3.0"
INFO = "meta/info.json"
DATA_PATH = "data/chunk-{chunk_index:03d}/file-{file_index:03d}.parquet"
VIDEO_PATH = "videos/{video_key}/chunk-{chunk_index:03d}/file-{file_index:03d}.mp4"
STATE, IMAGES = "observation.state", "observation.images."

SIDE_FOLDER = "rohil"
"""A run's three files, and what LeRobot's rows have no place for: each episode's record and last observation."""

LABELS = {
    "action": "action",
    "policy_action": "policy_action",
    "operator": "is_intervention",
    "valid": "is_valid",
    "reward": "next.reward",
    "gripper_penalty": "complementary_info.discrete_penalty",
    "terminated": "next.terminated",
    "truncated": "next.truncated",
}
"""The feature for each of an episode's labels."""


def _per_axis(*groups: str) -> list[str]:
    return [f"{group}.{axis}" for group in groups for axis in "xyz"]


STATE_NAMES = [
    *_per_axis("tip_from_start_m", "tip_from_start_rotvec", "tool_m_s", "tool_rad_s", "tool_force_n", "tool_torque_nm"),
    "gripper_opening",
]


def action_names(task: Task) -> list[str]:
    return _per_axis("tip_step", "tip_turn") + ["grip"] * task.gripper


def side_file(root: Path, episode: int) -> Path:
    return root / SIDE_FOLDER / "extras" / f"{episode:06d}.safetensors"
