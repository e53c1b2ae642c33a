"""`--task gym:ID`: teaching and evaluating in anyone's Gymnasium environment, here or under another interpreter."""

from rohil.gym_runs.running import evaluate, train
from rohil.gym_runs.settings import GymOptions, GymRun, is_gym

__all__ = ["GymOptions", "GymRun", "evaluate", "is_gym", "train"]
