"""Benches on Isaac Gym Preview 4's tensor API. Its tensors stay on the CPU, where the rows are."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from isaacgym import gymapi, gymtorch

from rohil_worker import mechanics
from rohil_worker.link import shared_rows

MAX_STEP_S = 0.0025
XYZW, WXYZ = [1, 2, 3, 0], [3, 0, 1, 2]
LIGHTS = 4
FORCE_SMOOTHING = 0.4
STATE = ("qpos", "qvel", "mocap_pos", "mocap_quat")


class Served:
    def __init__(self, memory: dict, scene: dict, gpu: int, cameras: bool) -> None:
        self._rows, self._scene, self._gym = shared_rows(**memory), scene, gymapi.acquire_gym()
        self._parts = max(round(scene["timestep"] / MAX_STEP_S), 1)
        self._sim = self._create_sim(gpu, cameras)
        assets = [self._load(actor) for actor in scene["actors"]]
        self._envs = [self._populate(index, assets) for index in range(len(self._rows))]
        _require(self._gym.prepare_sim(self._sim))
        self._cameras: dict[tuple, int] = {}
        self._acquire_tensors()
        self._index()

    def step(self, substeps: int) -> None:
        rows, arm, gym, sim = self._rows, self._scene["arm"], self._gym, self._sim
        speeds, applied, count = rows["qvel"][:, :7].copy(), np.zeros((len(rows), 7)), substeps * self._parts
        for _ in range(count):
            self._write_state()
            self._targets.numpy()[:, self._fingers] = mechanics.finger_targets(rows, self._scene["fingers"])[:, None]
            self._targets.numpy()[:, self._runners[0]] = rows["qpos"][:, self._runners[1]]
            torques, twist = mechanics.impedance(rows, arm)
            self._efforts.numpy()[:, self._arm] = torques = torques + mechanics.passive_torques(rows, arm)
            applied += torques / count
            _require(gym.set_dof_actuation_force_tensor(sim, gymtorch.unwrap_tensor(self._efforts)))
            _require(gym.set_dof_position_target_tensor(sim, gymtorch.unwrap_tensor(self._targets)))
            gym.simulate(sim)
            gym.fetch_results(sim, True)
            self._read_state()
            for thread in self._scene["threads"]:
                mechanics.follow_thread(rows, thread)
        acceleration = (rows["qvel"][:, :7] - speeds) / (substeps * self._scene["timestep"])
        gym.refresh_mass_matrix_tensors(sim)
        mass = self._masses.numpy()[:, :7, :7] + np.diag(arm["armature"])
        felt = mechanics.external_torques(mass, acceleration, applied)
        # PhysX's contacts are rigid, so a touch would show as one huge spike.
        rows["qfrc_constraint"][:, :7] += FORCE_SMOOTHING * (felt - rows["qfrc_constraint"][:, :7])
        rows["sensordata"][:] = twist[:, : rows["sensordata"].shape[1]]

    def picture(self, eye: np.ndarray, resolution: list, fov_deg: float, depth: bool, light: dict) -> list:
        """`eye` is the optical frame's position and quaternion. `light` has an ambient colour, and suns."""
        gym, sim, env, (width, height) = self._gym, self._sim, self._envs[0], resolution
        if self._write_state():  # What was moved by hand is drawn only after a step.
            gym.simulate(sim)
            gym.fetch_results(sim, True)
            self._known["qpos"] = np.nan  # The next step undoes this one.
        for index in range(LIGHTS):
            color, towards = light["suns"][index] if index < len(light["suns"]) else ([0, 0, 0], [0, 0, 1])
            ambient = light["ambient"] if index == 0 else [0, 0, 0]
            gym.set_light_parameters(sim, index, gymapi.Vec3(*color), gymapi.Vec3(*ambient), gymapi.Vec3(*towards))
        camera = self._camera(width, height, fov_deg)
        # Isaac Gym's cameras look along x, with z up.
        optical = gymapi.Transform(gymapi.Vec3(*eye[:3]), gymapi.Quat(*eye[3:][XYZW]))
        gym.set_camera_transform(camera, env, gymapi.Transform(optical.p, optical.r * gymapi.Quat(0.5, -0.5, 0.5, 0.5)))
        gym.step_graphics(sim)
        gym.render_all_camera_sensors(sim)
        rgba = np.asarray(gym.get_camera_image(sim, env, camera, gymapi.IMAGE_COLOR)).reshape(height, width, 4)
        if not depth:
            return [rgba[..., :3], None]
        metres = -np.asarray(gym.get_camera_image(sim, env, camera, gymapi.IMAGE_DEPTH)).reshape(height, width)
        return [rgba[..., :3], np.where(np.isfinite(metres), metres, 0).astype(np.float32)]

    def close(self) -> None:
        self._gym.destroy_sim(self._sim)

    def _create_sim(self, gpu: int, cameras: bool) -> gymapi.Sim:
        params: Any = gymapi.SimParams()
        params.dt, params.substeps, params.use_gpu_pipeline = self._scene["timestep"] / self._parts, 1, False
        params.up_axis, params.gravity = gymapi.UP_AXIS_Z, gymapi.Vec3(0, 0, -9.81)
        physx: gymapi.PhysXParams = params.physx
        physx.use_gpu = gpu >= 0 and len(self._rows) > 1  # One bench is faster on the CPU.
        physx.solver_type, physx.num_position_iterations, physx.num_velocity_iterations = 1, 16, 1
        physx.contact_offset, physx.rest_offset, physx.max_depenetration_velocity = 0.001, 0.0, 1.0
        physx.friction_offset_threshold, physx.friction_correlation_distance = 0.001, 0.0005
        sim = self._gym.create_sim(max(gpu, 0), max(gpu, 0) if cameras else -1, gymapi.SIM_PHYSX, params)
        if sim is None:
            raise RuntimeError("Isaac Gym could not start; it needs an NVIDIA GPU and its driver")
        ground = gymapi.PlaneParams()
        ground.normal = gymapi.Vec3(0, 0, 1)
        ground.static_friction = ground.dynamic_friction = self._scene["ground_friction"]
        self._gym.add_ground(sim, ground)
        return sim

    def _load(self, actor: dict) -> gymapi.Asset:
        gym, options = self._gym, gymapi.AssetOptions()
        options.fix_base_link = options.disable_gravity = actor["qpos"] is None  # The rest is weightless in MuJoCo too.
        options.collapse_fixed_joints, options.thickness, options.angular_damping = False, 0.0, 0.0
        options.mesh_normal_mode = gymapi.COMPUTE_PER_FACE
        asset = gym.load_asset(self._sim, self._scene["folder"], actor["file"], options)
        if asset is None:
            raise RuntimeError(f"Isaac Gym could not load {actor['file']}")
        return asset

    def _populate(self, index: int, assets: list[gymapi.Asset]) -> gymapi.Env:
        gym, across = self._gym, math.ceil(math.sqrt(len(self._rows)))
        env = gym.create_env(self._sim, gymapi.Vec3(-1, -1, 0), gymapi.Vec3(1, 1, 1), across)
        for actor, asset in zip(self._scene["actors"], assets):
            handle = gym.create_actor(env, asset, gymapi.Transform(), actor["name"], index, 0)
            if actor["joints"]:
                self._set_joints(env, handle, actor["joints"])
            shapes, owned = (
                gym.get_actor_rigid_shape_properties(env, handle),
                gym.get_actor_rigid_body_shape_indices(env, handle),
            )
            for body, name in enumerate(gym.get_actor_rigid_body_names(env, handle)):
                if piece := actor["pieces"].get(name):
                    gym.set_rigid_body_color(env, handle, body, gymapi.MESH_VISUAL, gymapi.Vec3(*piece["color"]))
                    for shape in shapes[owned[body].start : owned[body].start + owned[body].count]:
                        shape.filter, shape.friction = piece["filter"], piece["friction"]
            gym.set_actor_rigid_shape_properties(env, handle, shapes)
        return env

    def _set_joints(self, env: gymapi.Env, handle: int, joints: dict) -> None:
        properties = self._gym.get_actor_dof_properties(env, handle)
        for index, name in enumerate(self._gym.get_actor_dof_names(env, handle)):
            joint = joints[name]
            properties["driveMode"][index] = gymapi.DOF_MODE_EFFORT if joint["role"] == "arm" else gymapi.DOF_MODE_POS
            for key in ("stiffness", "damping", "armature", "effort", "velocity"):
                properties[key][index] = joint[key]
        self._gym.set_actor_dof_properties(env, handle, properties)

    def _acquire_tensors(self) -> None:
        gym, sim, count = self._gym, self._sim, len(self._rows)
        self._roots = gymtorch.wrap_tensor(gym.acquire_actor_root_state_tensor(sim)).view(count, -1, 13)
        self._bodies = gymtorch.wrap_tensor(gym.acquire_rigid_body_state_tensor(sim)).view(count, -1, 13)
        self._dofs = gymtorch.wrap_tensor(gym.acquire_dof_state_tensor(sim)).view(count, -1, 2)
        self._masses = gymtorch.wrap_tensor(gym.acquire_mass_matrix_tensor(sim, self._scene["actors"][0]["name"]))
        """The arm's, which is the first actor."""
        self._efforts, self._targets = (self._dofs.new_zeros(self._dofs.shape[:2]) for _ in range(2))
        gym.refresh_actor_root_state_tensor(sim)
        self._known = np.zeros(count, self._rows.dtype)
        """The rows as Isaac Gym has them."""

    def _index(self) -> None:
        """Isaac Gym orders bodies and joints in its own way."""
        gym, env, actors = self._gym, self._envs[0], list(enumerate(self._scene["actors"]))
        joints = [actor["joints"][name] for handle, actor in actors for name in gym.get_actor_dof_names(env, handle)]
        links = [
            actor["links"][name] for handle, actor in actors for name in gym.get_actor_rigid_body_names(env, handle)
        ]
        self._qpos, self._qvel = ([joint[key] for joint in joints] for key in ("qpos", "dof"))
        self._arm, self._fingers, runners = (
            sorted((at for at, joint in enumerate(joints) if joint["role"] == role), key=self._qpos.__getitem__)
            for role in ("arm", "finger", "runner")
        )
        self._runners = runners, [self._qpos[at] for at in runners]
        self._targets.numpy()[:] = [joint["rest"] for joint in joints]
        frames = [at for at, link in enumerate(links) if link["is_frame"]]
        self._frames = frames, [links[at]["body"] for at in frames]

    def _write_state(self) -> bool:
        """Only what the caller has moved, since setting a state costs PhysX what it knows of the contacts."""
        rows, known, gym, roots = self._rows, self._known, self._gym, self._roots.numpy()
        actors, moved = self._scene["actors"], np.zeros(roots.shape[:2], bool)
        changed = {name: rows[name] != known[name] for name in STATE}
        for index, actor in enumerate(actors):
            if (at := actor["mocap"]) is not None:
                moved[:, index] = changed["mocap_pos"][:, at].any(axis=1) | changed["mocap_quat"][:, at].any(axis=1)
                roots[:, index, :3], roots[:, index, 3:7] = rows["mocap_pos"][:, at], rows["mocap_quat"][:, at][:, XYZW]
            elif (at := actor["qpos"]) is not None:
                pose, speed = rows["qpos"][:, at : at + 7], rows["qvel"][:, actor["dof"] : actor["dof"] + 6]
                moved[:, index] = changed["qpos"][:, at : at + 7].any(axis=1)
                spin = (mechanics.matrices(pose[:, 3:]) @ speed[:, 3:, None])[..., 0]
                roots[:, index] = np.concatenate([pose[:, :3], pose[:, 3:][:, XYZW], speed[:, :3], spin], axis=1)
        self._set(gym.set_actor_root_state_tensor_indexed, self._roots, moved)
        bent = np.column_stack(
            [changed["qpos"][:, [joint["qpos"] for joint in actor["joints"].values()]].any(axis=1) for actor in actors]
        )
        self._dofs.numpy()[:] = np.stack([rows["qpos"][:, self._qpos], rows["qvel"][:, self._qvel]], axis=-1)
        self._set(gym.set_dof_state_tensor_indexed, self._dofs, bent)
        self._remember()
        return bool(moved.any() or bent.any())

    def _set(self, setter: Any, tensor: Any, actors: np.ndarray) -> None:
        if actors.any():
            indices = tensor.new_tensor(np.flatnonzero(actors)).int()
            _require(setter(self._sim, gymtorch.unwrap_tensor(tensor), gymtorch.unwrap_tensor(indices), len(indices)))

    def _read_state(self) -> None:
        rows, gym, sim = self._rows, self._gym, self._sim
        gym.refresh_actor_root_state_tensor(sim)
        gym.refresh_rigid_body_state_tensor(sim)
        gym.refresh_dof_state_tensor(sim)
        rows["qpos"][:, self._qpos], rows["qvel"][:, self._qvel] = np.moveaxis(self._dofs.numpy(), -1, 0)
        frames = self._bodies.numpy()[:, self._frames[0]]
        rows["xpos"][:, self._frames[1]] = frames[..., :3]
        rows["xmat"][:, self._frames[1]] = mechanics.matrices(frames[..., 3:7][..., WXYZ]).reshape(len(rows), -1, 9)
        for index, actor in enumerate(self._scene["actors"]):
            if (at := actor["qpos"]) is not None:
                root = self._roots.numpy()[:, index]
                rows["qpos"][:, at : at + 7] = np.concatenate([root[:, :3], root[:, 3:7][:, WXYZ]], axis=1)
                spin = (root[:, None, 10:] @ mechanics.matrices(root[:, 3:7][:, WXYZ]))[:, 0]
                rows["qvel"][:, actor["dof"] : actor["dof"] + 6] = np.concatenate([root[:, 7:10], spin], axis=1)
        self._remember()

    def _remember(self) -> None:
        for name in STATE:
            self._known[name] = self._rows[name]

    def _camera(self, width: int, height: int, fov_deg: float) -> int:
        if (key := (width, height, fov_deg)) not in self._cameras:
            properties = gymapi.CameraProperties()
            properties.width, properties.height, properties.near_plane, properties.far_plane = width, height, 0.01, 4.0
            properties.horizontal_fov = math.degrees(
                2 * math.atan(math.tan(math.radians(fov_deg / 2)) * width / height)
            )
            self._cameras[key] = self._gym.create_camera_sensor(self._envs[0], properties)
        if self._cameras[key] < 0:
            raise RuntimeError("Isaac Gym could not make a camera; it needs Vulkan on an NVIDIA GPU")
        return self._cameras[key]


def _require(succeeded: bool) -> None:
    if not succeeded:
        raise RuntimeError("Isaac Gym refused a call of its tensor API")
