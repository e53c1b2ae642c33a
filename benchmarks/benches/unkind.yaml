# The simulator's bench with the troubles of a real one.
version: 1
task_frame: {position_m: [0.5, 0, 0.05]}

cameras:
  wrist: {mount: tool, resolution: [128, 128], fps: 20}

simulation:
  fixture: {position_m: [0.5, 0, 0.05]}
  cameras:
    wrist:
      pose: {position_m: [0.055, 0, -0.035], rpy_deg: [-32, 0, 90]}
      fov_deg: 48
  camera_delay_s: [0.05, 0.1]
  stiction_nm: 0.4
  wrench_bias_n: 3
  slip_m: 0.001
  slip_deg: 2
  clutter: 10
