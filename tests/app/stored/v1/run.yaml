version: 1
robot: sim
recipe: default
training:
  seed: 0
  inherited_steps: 0
  recipe: {trunk_stages: 2, grid: 8, whitened_channels: 32, focus: true, shifts: 
      0, spatial_embeddings: 0, width: 4, batch_size: 128, discount: 0.97, 
      return_steps: 3, learning_rate: 0.001, halving_updates: 4000, target_tau: 
      0.01, temperature: 0.003, entropy_per_dimension: -1.0, 
      critic_updates_per_actor_update: 1, updates_per_step: 2, 
      pretraining_updates: 200, imitation_weight: 2.0, outcome_weight: 3.0, 
      average_tau: 0.005}
