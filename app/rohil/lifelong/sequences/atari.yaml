# The paper's three games. A score is the game's own.
name: atari
tasks:
  - name: space_invaders
    env: SpaceInvadersNoFrameskip-v4
    description: Move a cannon left and right, and shoot the rows of invaders before they land.
  - name: beam_rider
    env: BeamRiderNoFrameskip-v4
    description: Steer a ship between beams, shoot the enemy ships and dodge their fire.
  - name: ms_pacman
    env: MsPacmanNoFrameskip-v4
    description: Run through a maze, eat the pellets and flee from the ghosts.
learned_margin: 100
training: {steps: 20000, evaluations: 1, episodes: 4, envs: 8, batch: 8, updates: 1, learning_rate: 4e-4, clip_rewards: true, width: 128, rehearsed: 8, replay_mb: 256}
paper_training: {steps: 5e6, rounds: 3, evaluations: 10, episodes: 10, envs: 32, batch: 32, trace: 1, width: 512, replay_mb: 4000}
