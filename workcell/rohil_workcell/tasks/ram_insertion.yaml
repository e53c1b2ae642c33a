# Seat a memory module that the gripper already holds by its ends.
# The task frame is at the middle of the slot's mouth, with y along the slot and z pointing out of it.
version: 1
name: ram_insertion
scene: ram_insertion

cameras:
  wrist: {size: 128}

control_hz: 10
episode_steps: 100
action_scale: {translation_m: 0.01, rotation_deg: 3}
tip_m: [0, 0, 0.03]
gripper: false

safety:
  low_m: [-0.035, -0.035, 0.018]
  high_m: [0.035, 0.035, 0.08]
  rotation_deg: [3, 3, 15]
  max_force_n: 40
  max_torque_nm: 4

reset:
  steps:
    - retract_m: 0.02
  pose: {position_m: [0, 0, 0.06], rpy_deg: [180, 0, 0]}
  jitter_m: [0.005, 0.005, 0]
  jitter_deg: [0, 0, 2]

reward:
  source: scene
  goal: {position_m: [0, 0, 0.024], rpy_deg: [180, 0, 0]}  # The tool, with the module pushed home.

demonstrations: 20
steps: 3000
