version: 1
task_frame:
  position_m: [0.5, 0.0, 0.05]
  rpy_deg: [0.0, 0.0, 0.0]
cameras:
  wrist:
    mount: tool
    resolution: [128, 128]
    fps: 20
    exposure_us: 10000.0
    white_balance_k: 4600.0
payload:
  mass_kg: 0.0
  center_m: [0.0, 0.0, 0.0]
markers: {}
operator_facing_deg: 180.0
simulation:
  fixture:
    position_m: [0.5, 0.0, 0.05]
    rpy_deg: [0.0, 0.0, 0.0]
  cameras:
    wrist:
      pose:
        position_m: [0.055, 0.0, -0.035]
        rpy_deg: [-32.0, 0.0, 90.0]
      fov_deg: 48.0
  markers: {}
  camera_delay_s: [0.0, 0.0]
  stiction_nm: 0.0
  wrench_bias_n: 0.0
  slip_m: 0.0
  slip_deg: 0.0
  clutter: 0
