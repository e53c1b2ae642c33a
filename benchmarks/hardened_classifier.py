"""Does the success classifier survive other lights? Example: python benchmarks/hardened_classifier.py"""

import numpy as np
from harness import RUNS, report, rohil

from rohil import labelling
from rohil.arguments import Arguments
from rohil.plan import CLASSIFIER_FILE, make_setup
from rohil.relighting import Relighting, fill
from rohil.session import layout_of
from rohil_policies.classifier import UNLABELLED, Classifier, labels_of
from rohil_policies.data.episode import Episode
from rohil_policies.data.run import RunFolder
from rohil_policies.finetune.classifier import harden_classifier
from rohil_sim.lighting.conditions import built_in
from rohil_workcell.task import load_task

SEED, SHIFT, EPISODES_PER_LIGHT = 1, 0.6, 4
TASK = load_task("usb_insertion")


def shifted_episodes() -> list[Episode]:
    """Successes and near misses in turn, under each test light, labelled by the scripted operator."""
    episodes = []
    for index, light in enumerate(built_in("test")):
        setup = make_setup(Arguments(lighting=light, shift=SHIFT, seed=1000 + index), TASK)
        labelling.collect(setup, folder := RUNS / "shifted-labels" / light, EPISODES_PER_LIGHT)
        episodes += map(Episode.read, RunFolder(folder).episodes())
    return episodes


def main() -> None:
    folder = RunFolder(RUNS / f"labels-{SEED}")
    if not (folder.path / CLASSIFIER_FILE).exists():
        rohil("classifier", "collect", folder.path, "--seed", SEED)
        rohil("classifier", "train", folder.path, "--seed", SEED)
    source = Classifier.read(folder.path / CLASSIFIER_FILE, layout_of(TASK))
    frames, _ = fill(folder, list(TASK.cameras), Relighting(), "embedded", lambda *_: None)
    hardened, _ = harden_classifier(source, (folder.episodes(), frames), ((), frames), SEED, lambda *_: None)
    episodes = shifted_episodes()
    labels = np.concatenate([labels_of(episode) for episode in episodes])
    cells = [source.featurizer.cells(episode.observations) for episode in episodes]
    for name, judge in (("source", source), ("hardened", hardened)):
        state = np.concatenate([judge.featurizer.standardised(episode.observations["state"]) for episode in episodes])
        logits = judge.logits({"state": state, "pixels": np.concatenate(list(map(judge.featurizer.project, cells)))})
        said, truth = logits[labels != UNLABELLED] > judge.threshold, labels[labels != UNLABELLED] == 1
        counts = {"frames": len(truth), "successes": int(truth.sum()), "false_positives": int((said & ~truth).sum())}
        report(name, precision=float(truth[said].mean()), recall=float(said[truth].mean()), **counts)


main()
