"""Run on a GPU: for each kind of trainer, how far its recorded updates end from the same ones launched one by one."""

import json
import math

import numpy as np
import torch

from rohil_policies.baselines.methods import make_replay, make_trainer
from rohil_policies.data.episode import Episode
from rohil_policies.finetune.anchors import AnchoredSac
from rohil_policies.finetune.irr import RetentionReplay
from rohil_policies.finetune.settings import FINETUNINGS
from rohil_policies.hil import launching
from rohil_policies.hil.features import Layout, channels
from rohil_policies.hil.recipes import RECIPES
from rohil_policies.hil.sac import weights_of

GPU, LAYOUT, STEPS = torch.device("cuda"), Layout(("wrist",), 19, 6, gripper=True), 200


def trained(name, updates):
    """The rates change fast, and the trainer is saved and restored on the way."""
    torch.manual_seed(0)
    recipe = RECIPES.get(name, RECIPES["default"]).model_copy(update={"halving_updates": 5, "pretraining_updates": 8})
    rng, flags = np.random.default_rng(0), np.ones(STEPS, bool)
    trainer, replay = make_trainer(recipe, LAYOUT, GPU), make_replay(recipe, rng, GPU)
    if name not in RECIPES:
        settings = FINETUNINGS["default"].model_copy(update={"updates": 30, "action_distance": name})
        trainer = AnchoredSac(recipe, LAYOUT, settings, weights_of(trainer.agent), GPU)
        replay = RetentionReplay(recipe, settings, rng, GPU)
    actions, rewards = np.float32(rng.uniform(-1, 1, (STEPS, 7))), rng.random(STEPS, np.float32)
    pixels = np.float16(rng.normal(size=(STEPS + 1, 6, 1, recipe.grid**2, channels(recipe))))
    seen = {"state": rng.random((STEPS + 1, 19), np.float32), "pixels": pixels}
    replay.add(Episode(actions, actions, flags, flags, rewards, rewards, ~flags, ~flags, np.array(True), seen))
    for update in range(updates):
        if update == 16:
            trainer.restore(trainer.to_arrays())
        trainer.update(replay.sample())
    return np.concatenate([array.ravel() for array in weights_of(trainer.average).values()])


if __name__ == "__main__":
    names = [*RECIPES, "mean", "kl"]
    recorded = {name: trained(name, 30) for name in names}
    launching.WARM_UP_STEPS = math.inf
    plain, start = ({name: trained(name, updates) for name in names} for updates in (30, 0))
    apart = {
        name: np.linalg.norm(recorded[name] - plain[name]) / np.linalg.norm(plain[name] - start[name]) for name in names
    }
    print(json.dumps({name: float(share) for name, share in apart.items()}))
