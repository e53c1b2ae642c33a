"""A learner on another computer. The robot's computer holds all data, so the other may be lost at any time."""
