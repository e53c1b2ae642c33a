# Four of the paper's environments that a CPU learns in under a minute each, scored by their own returns.
name: minihack_4
tasks:
  - name: room_trap
    env: MiniHack-Room-Trap-15x15-v0
    description: Reach the stairs in a large lit room with teleport traps.
    effort: 0.4
  - name: key_room
    env: MiniHack-KeyRoom-S5-v0
    description: Pick up the key, unlock the door with it, and reach the stairs behind.
    effort: 2
  - name: river_narrow
    env: MiniHack-River-Narrow-v0
    description: Push boulders into a narrow river to make a bridge, and cross to the stairs.
  - name: hide_n_seek
    env: MiniHack-HideNSeek-v0
    description: Sneak past a deadly monster, behind trees and clouds, to the stairs.
    effort: 0.6
learned_margin: 0.1
score_scale: 1
training: {steps: 100000, evaluations: 1, episodes: 100, envs: 16, updates: 2, discount: 0.97, trace: 0.8, entropy_weight: 0.002}
paper_training: {steps: 1e7, rounds: 2, evaluations: 10, episodes: 10, envs: 32, batch: 32, updates: 1, learning_rate: 4e-4, discount: 0.99, trace: 1, entropy_weight: 0.01, width: 256, replay_mb: 4000}
