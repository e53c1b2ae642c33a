version: 1
name: usb_insertion
scene: usb_insertion
cameras:
  wrist: {size: 64}
control_hz: 10
episode_steps: 120
action_scale: {translation_m: 0.01, rotation_deg: 3.0}
tip_m: [0.0, 0.0, 0.03]
gripper: false
safety:
  low_m: [-0.04, -0.04, 0.015]
  high_m: [0.04, 0.04, 0.085]
  rotation_deg: [5.0, 5.0, 20.0]
  max_speed_m_s: 0.08
  max_turn_deg_s: 35.0
  max_force_n: 40.0
  max_torque_nm: 4.0
reset:
  pose:
    position_m: [0.0, 0.0, 0.07]
    rpy_deg: [180.0, 0.0, 0.0]
  jitter_m: [0.005, 0.005, 0.0]
  jitter_deg: [0.0, 0.0, 2.0]
  steps:
  - {retract_m: 0.025}
  max_force_n: 15.0
reward:
  source: pose
  goal:
    position_m: [0.0, 0.0, 0.03]
    rpy_deg: [180.0, 0.0, 0.0]
  tolerance_m: 0.034
  tolerance_deg: 20.0
demonstrations: 1
steps: 3000
