"""Simulated episodes as other tools would have recorded them, written without the importers' code."""

import json

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from scipy.spatial.transform import RigidTransform, Rotation

from rohil_policies.data.episode import Episode

CAMERA = "observation.images.hand"


def demonstrations(run):
    return [episode for episode in map(Episode.read, run.folder.episodes()) if episode.demonstration]


def in_base(run, episode):
    """The tool's poses, the commanded ones, and the steps between them along and about the base's axes."""
    tools = RigidTransform.from_matrix(run.bench.task_frame.pose.matrix @ episode.record["tool_pose"])
    tip, scale, action = RigidTransform.from_translation(run.task.tip_m), run.task.action_scale, episode.action
    turns = Rotation.from_rotvec(action[:, 3:6].astype(float) * scale.rotation_deg, degrees=True)
    targets = tools[:-1] * tip * RigidTransform.from_components(action[:, :3] * scale.translation_m, turns) * tip.inv()
    return tools, targets, targets.translation - tools.translation[:-1], targets.rotation * tools.rotation[:-1].inv()


def base_axes(tools, spatial):
    return np.hstack([tools.rotation.apply(spatial[:, :3]), tools.rotation.apply(spatial[:, 3:])])


def hil_serl_transitions(run, adjoint=True):
    transitions = []
    for episode in demonstrations(run):
        tools, _, shifts, turns = in_base(run, episode)
        state, relative = episode.observations["state"].astype(float), tools[0].inv() * tools
        velocity, wrench = base_axes(tools, state[:, 6:12]), np.array([1, -2, 3, 0.1, 0.2, 0.3]) - state[:, 12:18]
        to_base, seen = [], []
        for t, tool in enumerate(tools):
            turn = tool.rotation.as_matrix()
            to_base.append(np.block([[turn, 0 * turn], [adjoint * np.cross(tool.translation, turn.T).T, turn]]))
            pose = [*relative[t].translation, *relative[t].rotation.as_euler("xyz")]
            flat = [state[t, 18], *wrench[t, :3], *pose, *wrench[t, 3:], *np.linalg.solve(to_base[t], velocity[t])]
            seen.append({"state": np.float32([flat]), "wrist_1": episode.observations["wrist"][t][None]})
        actions = np.hstack([shifts / 0.015, turns.as_euler("xyz") / 0.1])
        for t, done in enumerate(episode.terminated):
            after = {"tcp_pose": np.append(tools[t + 1].translation, tools[t + 1].rotation.as_quat())}
            transitions.append(
                {"observations": seen[t], "actions": np.linalg.solve(to_base[t], actions[t])}
                | {"next_observations": seen[t + 1], "rewards": int(done), "masks": 1.0 - done, "dones": done}
                | {"infos": {"succeed": bool(done), "original_state_obs": after | {"tcp_vel": velocity[t + 1]}}}
            )
    return transitions


def write_lerobot(run, root):
    """One table and one video for all episodes, as LeRobot writes them; but the video is lossless."""
    tables, entries, frames = [], [], []
    for index, episode in enumerate(demonstrations(run)):
        tools, targets, shifts, turns = in_base(run, episode)
        tools, state = tools[:-1], episode.observations["state"][:-1].astype(float)
        columns = {
            "observation.state": np.hstack([tools.translation, tools.rotation.as_quat(), state[:, 18:] * 0.08]),
            "observation.velocity": base_axes(tools, state[:, 6:12]),
            "observation.wrench": -base_axes(tools, state[:, 12:18]),
            "action": np.hstack([shifts / 0.02, turns.as_rotvec() / 0.1]),
            "target": np.hstack([targets.translation, targets.rotation.as_euler("xyz")]),
            "grip_level": np.arange(len(episode)) % 8 // 4 * 255,
            "next.reward": episode.reward,
            "frame_index": np.arange(len(episode)),
            "episode_index": np.full(len(episode), index),
        }
        tables.append(pa.table({name: values.tolist() for name, values in columns.items()}))
        places = {f"{of}/{kind}_index": 0 for of in ("data", "videos/" + CAMERA) for kind in ("chunk", "file")}
        start = {f"videos/{CAMERA}/from_timestamp": len(frames) / 10}
        entries.append({"episode_index": index, "length": len(episode)} | places | start)
        frames.extend(episode.observations["wrist"][:-1])
    for folder in ("data", "meta/episodes", f"videos/{CAMERA}"):
        (root / folder / "chunk-000").mkdir(parents=True)
    pq.write_table(pa.concat_tables(tables), root / "data/chunk-000/file-000.parquet")
    pq.write_table(pa.Table.from_pylist(entries), root / "meta/episodes/chunk-000/file-000.parquet")
    with av.open(root / f"videos/{CAMERA}/chunk-000/file-000.mp4", "w") as video:
        stream = video.add_stream("libx264rgb", 10, options={"crf": "0", "g": "7", "preset": "ultrafast"})
        stream.height, stream.width, stream.pix_fmt = *frames[0].shape[:2], "rgb24"
        for frame in [*map(av.VideoFrame.from_ndarray, frames), None]:
            video.mux(stream.encode(frame))
    features = {name: {"dtype": "float64"} for name in columns} | {CAMERA: {"dtype": "video"}}
    totals = {"total_episodes": len(entries), "total_frames": len(frames)}
    (root / "meta/info.json").write_text(
        json.dumps({"codebase_version": "v3.0", "fps": 10, "features": features} | totals)
    )
