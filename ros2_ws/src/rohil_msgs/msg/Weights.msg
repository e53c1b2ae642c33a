uint64 updates
uint64 episodes              # How many the learner has taken in since it started.
uint64 owed_updates
uint64 online_size           # Steps in each of the two buffers.
uint64 demonstration_size
uint8[] weights              # safetensors
