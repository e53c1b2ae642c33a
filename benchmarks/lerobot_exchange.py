"""Checks both directions against the real `lerobot`, which needs an environment of its own.

Usage: LEROBOT_PYTHON benchmarks/lerobot_exchange.py .venv/bin/rohil RUN
"""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from lerobot.datasets.dataset_tools import delete_episodes
from lerobot.datasets.lerobot_dataset import LeRobotDataset
from safetensors.numpy import load_file

EXACT = {"action": "action", "observation.state": "observations/state", "next.reward": "reward"}
REWRITTEN_EPISODES = 3


def rohil(*words: object) -> None:
    subprocess.run([sys.argv[1], "data", *map(str, words)], check=True, stdout=subprocess.DEVNULL)


def compare(dataset: LeRobotDataset, run: Path) -> dict[str, int]:
    """What LeRobot reads, row by row, against a run's episodes."""
    rows, worst = 0, 0
    for path in sorted(run.glob("episodes/*.safetensors")):
        episode = load_file(path)
        for step in range(len(episode["reward"])):
            row, rows = dataset[rows], rows + 1
            for feature, name in EXACT.items():
                np.testing.assert_array_equal(row[feature].numpy(), episode[name][step], strict=False)
            for camera in dataset.meta.camera_keys:
                ours = episode[f"observations/{camera.rpartition('.')[2]}"][step]
                worst = max(worst, int(abs((row[camera].permute(1, 2, 0).numpy() * 255).round() - ours).max()))
    assert rows == len(dataset)
    return {"episodes": dataset.num_episodes, "exact_rows": rows, "largest_pixel_difference": worst}


def rewrite(source: LeRobotDataset, root: Path, pictures: str) -> None:
    """The first episodes again, by LeRobot's own writer."""
    cameras = source.meta.camera_keys
    features = {name: source.features[name] for name in (*EXACT, "is_intervention")}
    features |= {name: source.features[name] | {"dtype": pictures} for name in cameras}
    dataset = LeRobotDataset.create("check/theirs", source.fps, features, root=root, use_videos=pictures == "video")
    for index in range(source.meta.episodes[REWRITTEN_EPISODES - 1]["dataset_to_index"]):
        row = source[index]
        frame = {name: np.atleast_1d(row[name].numpy()) for name in features}
        frame |= {name: (frame[name].transpose(1, 2, 0) * 255).round().astype(np.uint8) for name in cameras}
        dataset.add_frame(frame | {"task": row["task"]})
        if row["next.done"]:
            dataset.save_episode()
    dataset.finalize()


def main(run: Path, scratch: Path) -> None:
    rohil("export", run, "--format", "lerobot", "--out", scratch / "ours")
    ours = LeRobotDataset("check/ours", root=scratch / "ours", video_backend="pyav")
    results = {"it reads ours": compare(ours, run)}
    for pictures in ("video", "image"):
        rewrite(ours, scratch / pictures, pictures)
    delete_episodes(ours, list(range(REWRITTEN_EPISODES, ours.num_episodes)), scratch / "edited", "check/edited")
    for name in ("video", "image", "edited"):
        rohil("import", scratch / name, "--task", run / "task.yaml", "--out", scratch / f"{name}-run")
        theirs = LeRobotDataset("check/theirs", root=scratch / name, video_backend="pyav")
        results[f"we read its {name}"] = compare(theirs, scratch / f"{name}-run")
    print(json.dumps(results, indent=2))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(Path(sys.argv[2]), Path(folder))
