# The four basic assembly skills. A score is the share of episodes that succeed.
name: assembly
tasks:
  - {name: nut_pick, env: assembly/nut_pick, description: Pick up the nut.}
  - {name: nut_place, env: assembly/nut_place, description: Place the nut on the bolt.}
  - {name: nut_screw, env: assembly/nut_screw, description: Screw the nut down the bolt., effort: 2}
  - {name: peg_insert, env: assembly/peg_insert, description: Insert the peg into the hole., effort: 0.5}
learned_margin: 0.5
score_scale: 1
training:
  steps: 70000
  evaluations: 1
  episodes: 100
  envs: 64
  unroll: 16
  updates: 32
  discount: 0.95
  trace: 0.7
  entropy_weight: 0
  width: 96
  tell_task: true
  replay_mb: 16
  rehearsed: 16
paper_training: {steps: 1e7, rounds: 2, evaluations: 10, replay_mb: 1000}
