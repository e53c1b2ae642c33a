import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from rigs.cli import invoke
from rohil.skills import learning, practice
from rohil.skills.attention import attention_over_episode, plot_attention
from rohil.skills.learning import learn, network_for
from rohil_policies.data.tensors import read_arrays, write_arrays
from rohil_policies.skills import initiation
from rohil_policies.skills.baselines import SkillArray, clone_nearest
from rohil_policies.skills.column import Column
from rohil_policies.skills.itn import Source, Transfer, first_due, precedence
from rohil_policies.skills.sb3 import BatchedVecEnv
from rohil_policies.skills.space import SkillSpace
from rohil_policies.skills.storage import NETWORK, load_network, save_network
from rohil_policies.skills.training import BENCHES, Trainer
from rohil_policies.skills.trials import success_rate, trials
from rohil_sim.assembly.batch import AssemblyBatch
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.assembly.kits import NUT, PEG
from rohil_workcell.errors import InputError, RohilError

PICK_PLACE = Job(NUT, ("pick", "place"))


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    return SkillSpace(tmp_path_factory.mktemp("space"))


@pytest.fixture(scope="module")
def learned(space):
    with pytest.MonkeyPatch.context() as short:
        short.setattr(practice, "CHECK_EPISODES", 20)
        short.setattr(practice, "EXPERIENCE_STEPS", 500)
        short.setattr(learning, "JUDGED_EPISODES", 5)
        short.setattr(initiation, "UPDATES", 300)
        sources = [space.get("nut_pick"), space.get("nut_place")]
        return learn(space, PICK_PLACE, sources, "Put the nut on.", name="put_on", max_steps=0)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.floats(-6, 6), min_size=1, max_size=6))
def test_being_first_due_is_a_distribution(logits):
    chances, due = first_due(torch.tensor([logits])).exp()[0].numpy(), 1 / (1 + np.exp(-np.array(logits)))
    assert chances.sum() == pytest.approx(1, abs=1e-5)
    assert chances[0] == pytest.approx(due[0], abs=1e-5)
    assert chances[-1] == pytest.approx(np.prod(1 - due), abs=1e-5)


def test_an_earlier_part_and_a_later_step_go_first():
    assert precedence([0, 0, 28, 28]) == [1, 0, 3, 2]


@pytest.mark.parametrize("variant", ["itn", "paper", "nia", "dfs"])
def test_a_stored_itn_of_itns_acts_the_same(tmp_path, variant):
    inner = Transfer(4, [Source(Column(4, 2)) for _ in range(3)], variant)
    outer = Transfer(8, [Source(inner), Source(Column(4, 2), start=4)], variant)
    save_network(tmp_path, outer)
    observations = np.random.default_rng(0).normal(size=(5, 8))
    assert outer.act(observations).any()
    assert np.array_equal(load_network(tmp_path).act(observations), outer.act(observations))


@pytest.mark.parametrize("damage", [{"head.bias": np.full(2, np.nan, np.float32)}, {"shape": np.ones(3, np.uint8)}])
def test_a_damaged_network_is_named(tmp_path, damage):
    save_network(tmp_path, Column(4, 2))
    write_arrays(tmp_path / NETWORK, read_arrays(tmp_path / NETWORK, "skill") | damage, "skill")
    with pytest.raises(InputError, match=f"{NETWORK}: .* damaged"):
        load_network(tmp_path)


@pytest.mark.parametrize("algorithm", ["ppo", "a2c"])
def test_training_changes_the_new_column_and_no_source(space, algorithm):
    network = network_for(space, PICK_PLACE, [space.get("nut_pick")], seed=0)
    before = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    Trainer(network, BatchedVecEnv(AssemblyBatch(PICK_PLACE, BENCHES)), 0, algorithm).train_round()
    changed = {name.split(".")[0] for name, tensor in network.state_dict().items() if not tensor.equal(before[name])}
    assert changed - {"reflexes"} == {
        "stages",
        "fusions",
        "head",
        "critic",
        "gate",
        "gates",
        "log_std",
        "log_std_change",
    }


def test_ppo_learns_to_approach_the_part(space):
    job = Job(PEG, ("pick",))
    network, envs = network_for(space, job, [], seed=0), AssemblyBatch(job, BENCHES)
    trainer = Trainer(network, BatchedVecEnv(envs), 0)
    for _ in range(5):
        trainer.train_round()
    observations, _ = envs.reset(seed=1)
    assert np.corrcoef(network.act(observations)[:, :2].ravel(), observations[:, :2].ravel())[0, 1] > 0.5


def test_attention_passes_from_pick_to_place(space, learned, tmp_path):
    weights = attention_over_episode(space, learned, seed=0)
    assert (weights[0].argmax(), weights[-1].argmax()) == (0, 1)
    plot_attention(space, learned, tmp_path / "attention.png")
    assert (tmp_path / "attention.png").read_bytes().startswith(b"\x89PNG")


def test_a_learned_skill_is_a_source_in_its_turn(space, learned):
    job = Job(NUT, ("pick", "place", "screw"))
    network = network_for(space, job, [learned, space.get("nut_screw")], seed=0)
    assert success_rate(AssemblyBatch(job, 6), network.act, 6, seed=0) > 0.8


def test_a_skill_that_fails_is_not_stored(space, monkeypatch):
    monkeypatch.setattr(learning, "JUDGED_EPISODES", 2)
    monkeypatch.setattr(practice, "CHECK_EPISODES", 2)
    with pytest.raises(RohilError, match="not stored"):
        learn(space, PICK_PLACE, [], "Put the nut on.", name="hopeless", max_steps=0)
    assert "hopeless" not in space


def test_sources_out_of_order_are_refused(space):
    with pytest.raises(InputError, match="nut_pick does no remaining step"):
        network_for(space, PICK_PLACE, [space.get("nut_place"), space.get("nut_pick")], seed=0)


def test_h_drln_obeys_the_highest_score(space):
    job = Job(NUT, ("pick",))
    envs = SkillArray(AssemblyBatch(job, 4), network_for(space, job, [space.get("nut_pick")], seed=0).given)
    choosing = [success_rate(envs, lambda _, s=s: np.tile([0] * 5 + s, (4, 1)), 4, seed=0) for s in ([0, 1], [1, 0])]
    assert choosing == [1, 0]


def test_fsat_clones_only_what_is_near_the_new_task():
    rng, network = np.random.default_rng(0), Column(2, 1)
    states = rng.normal([[0, 0]] * 100 + [[5, 5]] * 100, 0.1).astype(np.float32)
    clone_nearest(network, states, np.repeat([[0.5], [-0.5]], 100, axis=0).astype(np.float32), states[:20])
    assert network.act(states[0]) == pytest.approx(0.5, abs=0.05)
    assert network.act(states[-1]) > 0


def test_every_bench_plays_its_share_of_trials(space):
    envs, act = AssemblyBatch(Job(NUT, ("pick",)), 3), load_network(space.folder_of(space.get("nut_pick"))).act
    assert len(list(trials(envs, act, 7, seed=0))) == 7


def test_the_comparison_counts_the_steps_to_a_steady_success(monkeypatch):
    monkeypatch.setattr("rohil.skills.comparing.EPISODES", 4)
    monkeypatch.setattr("rohil.skills.comparing.FINAL_EPISODES", 4)
    compare = ["skills", "compare", "peg_place_insert", "--source", "peg_place", "--source", "peg_insert"]
    assert invoke(*compare, "--method", "chaining")["success_rate"] == 1
    ours, without = (invoke(*compare, "--limit", 1, "--method", method) for method in ("itn", "none"))
    assert (ours["reached"], ours["steps"], len(ours["curve"])) == (True, 0, 3)
    assert (without["reached"], without["steps"]) == (False, 1024)
