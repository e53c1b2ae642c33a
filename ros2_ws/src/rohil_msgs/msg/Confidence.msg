# The reward classifier's view of the newest step.
float32 probability
float32 threshold            # Above this, the step is a success.
