# Plug in a connector that the gripper already holds.
# The task frame is at the mouth of the socket, with z pointing out of it.
version: 1
name: usb_insertion
scene: usb_insertion

cameras:
  wrist: {size: 128}

control_hz: 10
episode_steps: 120
action_scale: {translation_m: 0.01, rotation_deg: 3}
tip_m: [0, 0, 0.03]
gripper: false

safety:
  low_m: [-0.04, -0.04, 0.015]
  high_m: [0.04, 0.04, 0.085]
  rotation_deg: [5, 5, 20]
  max_force_n: 40
  max_torque_nm: 4

reset:
  steps:
    - retract_m: 0.025
  pose: {position_m: [0, 0, 0.07], rpy_deg: [180, 0, 0]}
  jitter_m: [0.005, 0.005, 0]
  jitter_deg: [0, 0, 2]

reward:
  source: scene
  goal: {position_m: [0, 0, 0.02], rpy_deg: [180, 0, 0]}  # The tool, with the plug pushed home.

demonstrations: 20
steps: 3000
