"""LeRobot's HIL-SERL learner and actor against ours, in turns on one core: batch 256, two 128-pixel cameras.

Usage: .venv/bin/python benchmarks/lerobot_speed.py LEROBOT_PYTHON
Its ResNet-10 has random weights here, and its actor's normalisation is left out. Both learn from noise.
Each has its own networks: ours is the `default` recipe, whose trunk runs once a frame and never in an update.
"""

import json
import os
import subprocess
import sys
import time
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import torch

BATCH, CAMERAS, SIZE, STATE, ACTIONS, STEPS, TURNS = 256, ("front", "wrist"), 128, 19, 6, 300, 3
SETTINGS = {"OMP_NUM_THREADS": "1", "MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**34)}
"""These double LeRobot's speed, and only it gets the last two."""


def theirs():
    from lerobot.configs import FeatureType, PolicyFeature
    from lerobot.policies.gaussian_actor.configuration_gaussian_actor import GaussianActorConfig
    from lerobot.policies.gaussian_actor.modeling_gaussian_actor import GaussianActorPolicy
    from lerobot.rl.algorithms.sac import SACAlgorithm, SACAlgorithmConfig
    from lerobot.rl.buffer import ReplayBuffer
    from lerobot.rl.data_sources.data_mixer import OnlineOfflineMixer
    from lerobot.rl.trainer import RLTrainer
    from transformers import ResNetConfig, ResNetModel

    inputs = {f"observation.images.{name}": PolicyFeature(FeatureType.VISUAL, (3, SIZE, SIZE)) for name in CAMERAS}
    inputs["observation.state"] = PolicyFeature(FeatureType.STATE, (STATE,))
    outputs = {"action": PolicyFeature(FeatureType.ACTION, (ACTIONS,))}
    with TemporaryDirectory() as trunk:
        shape = ResNetConfig(layer_type="basic", depths=[1] * 4, hidden_sizes=[64, 128, 256, 512])
        ResNetModel(shape).save_pretrained(trunk)
        config = GaussianActorConfig(input_features=inputs, output_features=outputs, vision_encoder_name=trunk)
        policy = GaussianActorPolicy(config).train()
    buffers = [ReplayBuffer(STEPS, "cpu", list(inputs), optimize_memory=True) for _ in range(2)]
    for buffer in buffers * STEPS:
        seen = {name: torch.rand(1, *feature.shape) for name, feature in inputs.items()}
        buffer.add(seen, torch.rand(1, ACTIONS), 0.0, seen, False, False)
    algorithm = SACAlgorithm(policy, SACAlgorithmConfig.from_policy_config(config))
    trainer = RLTrainer(algorithm, OnlineOfflineMixer(*buffers, online_ratio=0.5), BATCH)
    return trainer.training_step, lambda: policy.select_action(seen), policy.eval


def ours():
    from rohil_policies.data.episode import Episode
    from rohil_policies.hil.features import Featurizer, Layout
    from rohil_policies.hil.policy import Policy
    from rohil_policies.hil.recipes import RECIPES
    from rohil_policies.hil.replay import Replay
    from rohil_policies.hil.sac import Sac

    recipe, rng = RECIPES["default"].model_copy(update={"batch_size": BATCH}), np.random.default_rng(0)
    layout, flags, rewards = Layout(CAMERAS, STATE, ACTIONS, False), np.ones(STEPS, bool), np.zeros(STEPS, np.float32)
    film = {name: rng.integers(256, size=(STEPS + 1, SIZE, SIZE, 3), dtype=np.uint8) for name in CAMERAS}
    film["state"], actions = rng.random((STEPS + 1, STATE), np.float32), rng.random((STEPS, ACTIONS), np.float32)
    episode = Episode(actions, actions, flags, flags, rewards, rewards, ~flags, ~flags, np.array(False), film)
    policy, replay, sac = Policy(Featurizer.fit(recipe, layout, [episode])), Replay(recipe, rng), Sac(recipe, layout)
    replay.add(policy.featurizer.encode(episode))
    seen = {name: array[0] for name, array in film.items()}
    return lambda: sac.update(replay.sample()), lambda: policy.act(policy.see(seen), explore=True), lambda: None


def median_seconds(call) -> float:
    """Of processor time, over at least two seconds, after one call to warm up."""
    call()
    spent = []
    while sum(spent) < 2:
        started = time.process_time()
        call()
        spent.append(time.process_time() - started)
    return median(spent)


def main(lerobot_python: str) -> None:
    sides = {"theirs": (lerobot_python, SETTINGS), "ours": (sys.executable, {"OMP_NUM_THREADS": "1"})}
    for _ in range(TURNS):
        for side, (python, settings) in sides.items():
            subprocess.run([python, __file__, side], env=os.environ | settings, check=True)


if (side := {"theirs": theirs, "ours": ours}.get(sys.argv[1])) is None:
    main(sys.argv[1])
else:
    update, act, stop_training = side()
    figures = {"updates_per_s": round(1 / median_seconds(update), 3)}
    stop_training()
    print(json.dumps({"benchmark": sys.argv[1], **figures, "action_ms": round(1000 * median_seconds(act), 2)}))
    sys.stdout.flush()
    os._exit(0)  # LeRobot's prefetching thread can abort an ordinary exit.
