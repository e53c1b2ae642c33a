"""A camera for real pyrealsense2 to stream from: a software device, live or recorded to a file.

It sees a red wall at WALL_M with a green square at SQUARE_M, under sensor noise. Its depth imager is wider
than its colour imager, so that the two images agree only once they are aligned.
"""

import threading
import time
from pathlib import Path
from typing import Self

import numpy as np
import pyrealsense2 as rs

from rohil_workcell.bench import CameraSetup

WALL_M, SQUARE_M = 0.5, 0.3
SQUARE = ((0.25, 0.6), (-0.1, 0.3))
"""Its extent in x / z, then y / z."""
COLOR_FOCAL, DEPTH_FOCAL = 0.7, 0.55
"""In image widths."""
D405_DISTORTION = (-0.055, 0.06, 0.0004, 0.0007, -0.02)


class RealSenseRig:
    """Starts plugged in and streaming. Give the driver `setup` and `context`."""

    def __init__(
        self,
        model: str = "D435",
        serial: str = "123456",
        resolution: tuple[int, int] = (160, 120),
        usb: str = "3.2",
        distortion: tuple[float, ...] | None = None,
        context: rs.context | None = None,
    ) -> None:
        self.setup = CameraSetup(serial=serial, resolution=resolution)
        self.context = rs.context({"dds": {"enabled": False}}) if context is None else context
        self.latency_s = 0.0
        """How long before it is delivered each frame was captured."""
        self.sent_at = 0.0
        """The stamp of the newest frame."""
        self._model, self._usb = model, usb
        self._depth_unit_m = 0.0001 if model == "D405" else 0.001
        distortion = distortion or (D405_DISTORTION if model == "D405" else (0,) * 5)
        self._color_lens = _lens(resolution, COLOR_FOCAL, distortion)
        self._depth_lens = _lens(resolution, DEPTH_FOCAL, (0,) * 5)
        self._color = np.where(_sees_square(self._color_lens)[..., None], [30, 200, 30], [200, 30, 30])
        metres = np.where(_sees_square(self._depth_lens), SQUARE_M, WALL_M)
        self._depth = (metres / self._depth_unit_m).round().astype(np.uint16)
        self._rng = np.random.default_rng(0)
        self._lock, self._closed = threading.Lock(), threading.Event()
        self.replug()
        self._thread = threading.Thread(target=self._stream, daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def option(self, option: rs.option) -> float:
        """Of the sensor that gives colour."""
        return self._color_sensor.get_option(option)

    def freeze(self, repeat_image: bool = False) -> None:
        """Stay plugged in but send nothing or, with `repeat_image`, one image under ever new stamps."""
        with self._lock:
            self._sending, self._noisy = repeat_image, False

    def thaw(self) -> None:
        self._sending = self._noisy = True

    def unplug(self) -> None:
        """A software device cannot leave its context, so it falls silent and loses its serial."""
        self.freeze()
        self.device.update_info(rs.camera_info.serial_number, "unplugged")

    def replug(self) -> None:
        """As a new device, with every option back at its default."""
        with self._lock:
            self._build()
            self._number = 0
            # The context keeps a software device only while someone holds the announcement of it.
            announced = self._announced = []
            self.context.set_devices_changed_callback(lambda change: announced.append(change.get_new_devices()))
            self.device.add_to(self.context)
            self.thaw()

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _build(self) -> None:
        self.device = device = rs.software_device()
        device.register_info(rs.camera_info.name, f"Intel RealSense {self._model}")
        device.register_info(rs.camera_info.serial_number, self.setup.serial)
        device.register_info(rs.camera_info.usb_type_descriptor, self._usb)
        self._depth_sensor = stereo = device.add_sensor("Stereo Module")
        self._color_sensor = stereo if self._model == "D405" else device.add_sensor("RGB Camera")
        stereo.add_read_only_option(rs.option.depth_units, self._depth_unit_m)
        for option, bounds in {
            rs.option.enable_auto_exposure: (0, 1, 1, 1),
            rs.option.enable_auto_white_balance: (0, 1, 1, 1),
            rs.option.exposure: (1, 165_000, 1, 33_000) if self._model == "D405" else (1, 10_000, 1, 166),
            rs.option.white_balance: (2800, 6500, 10, 4600),
            rs.option.gain: (16, 248, 1, 16),
        }.items():
            allowed = rs.option_range()
            allowed.min, allowed.max, allowed.step, allowed.default = bounds
            self._color_sensor.add_option(option, allowed)
        self._depth_profile = self._add_stream(stereo, rs.stream.depth, rs.format.z16, self._depth_lens)
        self._color_profile = self._add_stream(self._color_sensor, rs.stream.color, rs.format.rgb8, self._color_lens)
        coaxial = rs.extrinsics()
        coaxial.rotation, coaxial.translation = np.eye(3).ravel().tolist(), [0, 0, 0]
        self._depth_profile.register_extrinsics_to(self._color_profile, coaxial)
        device.create_matcher(rs.matchers.default)

    def _add_stream(
        self, sensor: rs.software_sensor, kind: rs.stream, pixels: rs.format, lens: rs.intrinsics
    ) -> rs.stream_profile:
        stream = rs.video_stream()
        stream.type, stream.fmt, stream.uid, stream.intrinsics = kind, pixels, int(kind), lens
        stream.width, stream.height, stream.fps = lens.width, lens.height, self.setup.fps
        stream.bpp = 3 if kind == rs.stream.color else 2
        return sensor.add_video_stream(stream, True)

    def _stream(self) -> None:
        while not self._closed.wait(1 / self.setup.fps):
            with self._lock:
                if self._sending:
                    self._number += 1
                    self.sent_at = time.time() - self.latency_s
                    noise = self._rng.integers(-8, 9, self._color.shape) if self._noisy else 0
                    self._send(self._depth_sensor, self._depth_profile, self._depth)
                    self._send(self._color_sensor, self._color_profile, (self._color + noise).astype(np.uint8))

    def _send(self, sensor: rs.software_sensor, profile: rs.stream_profile, image: np.ndarray) -> None:
        frame = rs.software_video_frame()
        frame.pixels, frame.stride, frame.bpp = image, image.strides[0], image.strides[1]
        frame.profile, frame.depth_units = profile.as_video_stream_profile(), self._depth_unit_m
        frame.frame_number, frame.timestamp = self._number, self.sent_at * 1000
        frame.domain = rs.timestamp_domain.global_time
        sensor.on_video_frame(frame)


def write_recording(path: Path, resolution: tuple[int, int] = (160, 120), frames: int = 30) -> CameraSetup:
    """Record about `frames` frames at 30 fps to `path`, a .db3 file. Returns the setup that plays it."""
    with RealSenseRig(resolution=resolution) as rig:
        config, pipeline = rs.config(), rs.pipeline(rig.context)
        config.enable_device(rig.setup.serial)
        config.enable_stream(rs.stream.color)
        config.enable_stream(rs.stream.depth)
        config.enable_record_to_file(str(path))
        pipeline.start(config)
        for _ in range(frames):
            pipeline.wait_for_frames()
        rig.freeze()
        pipeline.stop()
    return CameraSetup(recording=path, resolution=resolution)


def _lens(resolution: tuple[int, int], focal: float, distortion: tuple[float, ...]) -> rs.intrinsics:
    lens = rs.intrinsics()
    lens.width, lens.height = resolution
    lens.fx = lens.fy = focal * lens.width
    lens.ppx, lens.ppy = (lens.width - 1) / 2, (lens.height - 1) / 2
    lens.model, lens.coeffs = rs.distortion.inverse_brown_conrady, list(distortion)
    return lens


def _sees_square(lens: rs.intrinsics) -> np.ndarray:
    pixels = [[u, v] for v in range(lens.height) for u in range(lens.width)]
    rays = np.array([rs.rs2_deproject_pixel_to_point(lens, pixel, 1)[:2] for pixel in pixels])
    low, high = np.transpose(SQUARE)
    return ((low < rays) & (rays < high)).all(axis=1).reshape(lens.height, lens.width)
