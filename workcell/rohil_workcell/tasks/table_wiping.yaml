# Wipe the marks from a circle on a board, pressing on a sponge that the gripper already holds.
# The task frame is at the centre of the circle, with z pointing out of the board.
version: 1
name: table_wiping
scene: table_wiping

cameras:
  wrist: {size: 128}

control_hz: 10
episode_steps: 150
action_scale: {translation_m: 0.01, rotation_deg: 3}
tip_m: [0, 0, 0.03]
gripper: false
ends_in_place: false

safety:
  low_m: [-0.06, -0.05, 0.02]
  high_m: [0.05, 0.05, 0.065]
  rotation_deg: [3, 3, 15]
  max_force_n: 40
  max_torque_nm: 4

reset:
  steps:
    - retract_m: 0.02
    - move_to: {position_m: [-0.06, 0, 0.065], rpy_deg: [180, 0, 0]}  # Clear of the circle.
    - wait_for_person: draw new marks
  pose: {position_m: [-0.045, 0, 0.055], rpy_deg: [180, 0, 0]}
  jitter_m: [0.005, 0.005, 0]
  jitter_deg: [0, 0, 2]

reward:
  source: scene
  goal: {position_m: [0, 0, 0.03], rpy_deg: [180, 0, 0]}  # The tool, with the sponge on the circle's centre.

demonstrations: 30
steps: 5000
