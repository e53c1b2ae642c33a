# Switch a breaker on: pass a hook, which the gripper already holds, under its lever, and lift.
# The task frame is at the lever's pivot, with y pointing out of the breaker's face and z up.
version: 1
name: circuit_breaker
scene: circuit_breaker

cameras:
  wrist: {size: 128}

control_hz: 10
episode_steps: 100
action_scale: {translation_m: 0.01, rotation_deg: 3}
tip_m: [0, 0.013, 0.03]
gripper: false

safety:
  low_m: [-0.035, -0.01, 0.015]
  high_m: [0.035, 0.07, 0.07]
  rotation_deg: [5, 5, 20]
  max_force_n: 40
  max_torque_nm: 4

reset:
  steps:
    - back_off_m: [0, 0.03, 0]  # Out from under the lever, before rising.
    - retract_m: 0.035
    - wait_for_person: switch the breaker off
  pose: {position_m: [0, 0.032, 0.055], rpy_deg: [180, 0, 0]}
  jitter_m: [0.005, 0.005, 0]
  jitter_deg: [0, 0, 2]

reward:
  source: scene
  goal: {position_m: [0, 0.018, 0.03], rpy_deg: [180, 0, 0]}  # The tool, as the lever snaps on.

demonstrations: 20
steps: 5000
