# The paper's 15 tasks, each scored by its return on a harder variant, as in CORA.
name: minihack
tasks:
  - name: room_random
    env: MiniHack-Room-Random-5x5-v0
    evaluated_on: MiniHack-Room-Random-15x15-v0
    description: Walk from a random start to the stairs in a lit, empty room.
  - name: room_dark
    env: MiniHack-Room-Dark-5x5-v0
    evaluated_on: MiniHack-Room-Dark-15x15-v0
    description: Find the stairs in a dark room, seeing only the nearest cells.
  - name: room_monster
    env: MiniHack-Room-Monster-5x5-v0
    evaluated_on: MiniHack-Room-Monster-15x15-v0
    description: Reach the stairs in a lit room, fighting or avoiding monsters.
  - name: room_trap
    env: MiniHack-Room-Trap-5x5-v0
    evaluated_on: MiniHack-Room-Trap-15x15-v0
    description: Reach the stairs in a lit room with teleport traps.
  - name: room_ultimate
    env: MiniHack-Room-Ultimate-5x5-v0
    evaluated_on: MiniHack-Room-Ultimate-15x15-v0
    description: Find the stairs in a dark room with monsters and teleport traps.
  - name: corridor_r2
    env: MiniHack-Corridor-R2-v0
    evaluated_on: MiniHack-Corridor-R5-v0
    description: Explore two rooms joined by corridors, opening doors, to find the stairs.
  - name: corridor_r3
    env: MiniHack-Corridor-R3-v0
    evaluated_on: MiniHack-Corridor-R5-v0
    description: Explore three rooms joined by corridors, opening doors, to find the stairs.
  - name: key_room
    env: MiniHack-KeyRoom-S5-v0
    evaluated_on: MiniHack-KeyRoom-S15-v0
    description: Pick up the key, unlock the door with it, and reach the stairs behind.
  - name: key_room_dark
    env: MiniHack-KeyRoom-Dark-S5-v0
    evaluated_on: MiniHack-KeyRoom-Dark-S15-v0
    description: In the dark, find the key, unlock the door with it, and reach the stairs behind.
  - name: river_narrow
    env: MiniHack-River-Narrow-v0
    evaluated_on: MiniHack-River-v0
    description: Push boulders into a narrow river to make a bridge, and cross to the stairs.
  - name: river_monster
    env: MiniHack-River-Monster-v0
    evaluated_on: MiniHack-River-MonsterLava-v0
    description: Bridge a river with boulders while monsters attack, and cross to the stairs.
  - name: river_lava
    env: MiniHack-River-Lava-v0
    evaluated_on: MiniHack-River-MonsterLava-v0
    description: Bridge a river with boulders, keeping out of the lava, and cross to the stairs.
  - name: hide_n_seek
    env: MiniHack-HideNSeek-v0
    evaluated_on: MiniHack-HideNSeek-Big-v0
    description: Sneak past a deadly monster, behind trees and clouds, to the stairs.
  - name: hide_n_seek_lava
    env: MiniHack-HideNSeek-Lava-v0
    evaluated_on: MiniHack-HideNSeek-Big-v0
    description: Sneak past a deadly monster and around lava to the stairs.
  - name: corridor_battle
    env: MiniHack-CorridorBattle-v0
    evaluated_on: MiniHack-CorridorBattle-Dark-v0
    description: Fight a horde one by one in a corridor, then walk on to the stairs.
learned_margin: 0.1
score_scale: 1
training: {steps: 20000, evaluations: 1, episodes: 4, envs: 16, updates: 2, discount: 0.97, trace: 0.8, entropy_weight: 0.002}
paper_training: {steps: 1e7, rounds: 2, evaluations: 10, episodes: 10, envs: 32, batch: 32, updates: 1, learning_rate: 4e-4, discount: 0.99, trace: 1, entropy_weight: 0.01, width: 256, replay_mb: 4000}
