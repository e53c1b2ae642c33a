"""A RealSense D400 camera, or a recording of one, through pyrealsense2."""

import contextlib
import threading
import time

import cv2
import numpy as np
import pyrealsense2 as rs
from scipy.interpolate import RectBivariateSpline

from rohil_workcell.bench import CameraSetup
from rohil_workcell.devices import Frame
from rohil_workcell.errors import DeviceError

WAIT_MS = 100
SILENCE_S = 1.0
FIRST_FRAME_S = 5.0
RETRY_S = 0.5
SETTLING_FRAMES = 4
"""These may have been exposed before our settings took hold."""
RGB_SENSOR_EXPOSURE_US = 100
"""The unit of a separate colour sensor, like a D435's. A D405's stereo sensor counts microseconds."""


def usb_context() -> rs.context:
    """By default librealsense also searches the network, which it shares with the robot."""
    return rs.context({"dds": {"enabled": False}})


def connected_cameras(context: rs.context) -> dict[str, rs.device]:
    """By serial number. Raises RuntimeError if one cannot be opened."""
    serial = rs.camera_info.serial_number
    return {device.get_info(serial): device for device in context.query_devices() if device.supports(serial)}


class RealSenseCamera:
    """A `Camera`. A thread keeps the newest raw frames; the work on them is done only when they are read."""

    def __init__(self, name: str, setup: CameraSetup, context: rs.context | None = None) -> None:
        self._name, self._setup = name, setup
        self._context = usb_context() if context is None else context
        self._align = rs.align(rs.stream.color)
        self._lock = threading.Lock()
        self._unread: tuple[rs.composite_frame, float] | None = None
        self._frame: Frame | None = None
        self._closed = threading.Event()
        self._pipeline: rs.pipeline | None = None
        self._open()
        self._thread = threading.Thread(target=self._serve, name=f"camera {name}", daemon=True)
        self._thread.start()

    def read(self) -> Frame | None:
        with self._lock:
            if self._unread is not None:
                (frames, stamp), self._unread = self._unread, None
                self._frame = self._develop(frames, stamp)
            return self._frame

    def close(self) -> None:
        self._closed.set()
        self._thread.join()

    def _open(self) -> None:
        try:
            pipeline, config = rs.pipeline(self._context), self._config()
            if not config.can_resolve(pipeline):  # `start` would take 15 s to say so.
                raise DeviceError(f"camera {self._name}: {self._lacks_mode()}")
            profile = pipeline.start(config)
            self._pipeline = pipeline
            if not self._setup.recording:
                _fix_exposure(profile.get_device(), self._setup)
            self._lens = _Lens(profile.get_stream(rs.stream.color).as_video_stream_profile().get_intrinsics())
        except RuntimeError as error:
            self._stop()
            reason = " ".join(str(error).split())
            raise DeviceError(f"camera {self._name}: cannot open it: {reason}; run `rohil doctor`") from None

    def _config(self) -> rs.config:
        setup, config = self._setup, rs.config()
        if setup.recording:
            if not setup.recording.is_file():
                raise DeviceError(f"camera {self._name}: the recording {setup.recording} does not exist")
            config.enable_device_from_file(str(setup.recording), repeat_playback=True)
        elif setup.serial in (present := connected_cameras(self._context)):
            config.enable_device(setup.serial)
        else:
            serials = ", ".join(sorted(present)) or "none"
            raise DeviceError(f"camera {self._name}: no RealSense has serial {setup.serial}; present: {serials}")
        config.enable_stream(rs.stream.color, *setup.resolution, rs.format.rgb8, setup.fps)
        config.enable_stream(rs.stream.depth, *setup.resolution, rs.format.z16, setup.fps)
        return config

    def _lacks_mode(self) -> str:
        setup = self._setup
        mode = f"colour and depth at {setup.resolution[0]}×{setup.resolution[1]} and {setup.fps} fps"
        if setup.recording:
            return f"{setup.recording} is not a .db3 recording of {mode}"
        return f"it does not offer {mode}; change resolution or fps, or use a USB 3 port"

    def _serve(self) -> None:
        while not self._closed.is_set():
            # An unplug shows as silence or as an error. Readers see it in the newest frame's age.
            with contextlib.suppress(RuntimeError, DeviceError):
                if self._pipeline is None:
                    self._open()
                self._receive(self._pipeline)
            self._stop()
            self._closed.wait(RETRY_S)

    def _receive(self, pipeline: rs.pipeline) -> None:
        deadline, last_number, received = time.monotonic() + FIRST_FRAME_S, None, 0
        while not self._closed.is_set():
            arrived, frames = pipeline.try_wait_for_frames(WAIT_MS)
            # While one stream stalls, the pipeline pairs its last frame with each of the other's.
            if arrived and _all_differ(numbers := [frame.frame_number for frame in frames], last_number):
                deadline, last_number, received = time.monotonic() + SILENCE_S, numbers, received + 1
                if received > SETTLING_FRAMES:
                    stamp = time.time() if self._setup.recording else _captured_at(frames.get_color_frame())
                    with self._lock:
                        self._unread = frames, stamp
            elif time.monotonic() > deadline:
                return

    def _stop(self) -> None:
        with self._lock:
            self._unread = None  # It cannot be aligned once its device is gone.
        pipeline, self._pipeline = self._pipeline, None
        if pipeline is not None:
            with contextlib.suppress(RuntimeError):  # An unplugged camera cannot be told to stop.
                pipeline.stop()

    def _develop(self, frames: rs.composite_frame, stamp: float) -> Frame:
        aligned = self._align.process(frames)
        color, depth = aligned.get_color_frame(), aligned.get_depth_frame()
        metres = np.asarray(depth.get_data()) * np.float32(depth.get_units())
        # On x86-64, `align` ignores a D400's colour distortion, so its depth is a pinhole image already.
        return Frame(stamp, self._lens.undistort(np.asarray(color.get_data())), metres, self._lens.pinhole)


class _Lens:
    """A D435 reports no distortion, but a D405 or D455 does: some pixels' worth at the edges."""

    def __init__(self, intrinsics: rs.intrinsics) -> None:
        self.pinhole = np.array([[intrinsics.fx, 0, intrinsics.ppx], [0, intrinsics.fy, intrinsics.ppy], [0, 0, 1]])
        self._sources = _distorted_pixels(intrinsics) if any(intrinsics.coeffs) else None

    def undistort(self, image: np.ndarray) -> np.ndarray:
        """Always a copy, because librealsense reuses its buffers."""
        if self._sources is None:
            return image.copy()
        return cv2.remap(image, *self._sources, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _distorted_pixels(lens: rs.intrinsics) -> tuple[np.ndarray, np.ndarray]:
    """Where each pinhole pixel lies in the raw image. librealsense's models are not OpenCV's, so ask it."""
    rows, columns = np.linspace(0, lens.height - 1, 17), np.linspace(0, lens.width - 1, 17)
    xs, ys = (columns - lens.ppx) / lens.fx, (rows - lens.ppy) / lens.fy
    knots = np.array([[rs.rs2_project_point_to_pixel(lens, [x, y, 1]) for x in xs] for y in ys])
    pixels = np.arange(lens.height), np.arange(lens.width)
    u, v = (RectBivariateSpline(rows, columns, knots[..., axis])(*pixels) for axis in range(2))
    return u.astype(np.float32), v.astype(np.float32)


def _all_differ(numbers: list[int], previous: list[int] | None) -> bool:
    return previous is None or all(new != old for new, old in zip(numbers, previous, strict=True))


def _captured_at(frame: rs.frame) -> float:
    """Global time is the camera's clock mapped onto the host's. Its bare clock tells us nothing."""
    if frame.get_frame_timestamp_domain() == rs.timestamp_domain.hardware_clock:
        return time.time()
    return min(frame.get_timestamp() / 1000, time.time())


def _fix_exposure(device: rs.device, setup: CameraSetup) -> None:
    for sensor in device.query_sensors():
        if sensor.supports(rs.option.global_time_enabled):
            sensor.set_option(rs.option.global_time_enabled, 1)
        streams = {profile.stream_type() for profile in sensor.get_stream_profiles()}
        if rs.stream.color in streams:
            unit_us = 1 if rs.stream.depth in streams else RGB_SENSOR_EXPOSURE_US
            sensor.set_option(rs.option.enable_auto_exposure, 0)
            sensor.set_option(rs.option.enable_auto_white_balance, 0)
            _set_nearest(sensor, rs.option.exposure, setup.exposure_us / unit_us)
            _set_nearest(sensor, rs.option.white_balance, setup.white_balance_k)
            # Otherwise the gain stays wherever the last program left it.
            sensor.set_option(rs.option.gain, sensor.get_option_range(rs.option.gain).default)


def _set_nearest(sensor: rs.sensor, option: rs.option, value: float) -> None:
    allowed = sensor.get_option_range(option)
    stepped = allowed.min + round((value - allowed.min) / allowed.step) * allowed.step
    sensor.set_option(option, min(max(stepped, allowed.min), allowed.max))
