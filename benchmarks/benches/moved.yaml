# The fixture stands 20 cm and 30° from where task_frame, still that of the first bench, says.
version: 1
task_frame: {position_m: [0.5, 0, 0.05]}

cameras:
  wrist: {mount: tool, resolution: [128, 128], fps: 20}

simulation:
  fixture: {position_m: [0.5, 0.2, 0.05], rpy_deg: [0, 0, 30]}
  cameras:
    wrist:
      pose: {position_m: [0.055, 0, -0.035], rpy_deg: [-32, 0, 90]}
      fov_deg: 48
