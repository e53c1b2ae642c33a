import json
import re
from pathlib import Path

import numpy as np
import pytest
from joblib import parallel_config

from rigs.chat import chat_server, completion
from rohil.rewards import trial
from rohil.rewards.generated import HEADER, checked_reward, read_reward
from rohil.rewards.scenes import components_in, job_for, pair_of
from rohil.rewards.searching import Search, Writer
from rohil.skills import learning, lessons, practice
from rohil.skills.choosing import Found
from rohil.skills.judging import unwatched
from rohil.skills.learning import network_for
from rohil.skills.requests import Learning
from rohil_policies.language.authoring import Draft
from rohil_policies.language.client import Server
from rohil_policies.language.program import RefusedError
from rohil_policies.rewards.candidates import Candidate, Measured, best_of
from rohil_policies.rewards.composer import composer
from rohil_policies.rewards.search import Budget, Trained, search
from rohil_policies.skills.space import SkillSpace
from rohil_sim.assembly.batch import AssemblyBatch
from rohil_workcell.assembly.jobs import Job
from rohil_workcell.assembly.kits import KITS, NUT
from rohil_workcell.errors import DeviceError, InputError

PICK, PICK_PLACE = Job(NUT, ("pick",)), Job(NUT, ("pick", "place"))
REACH = "def reward():\n    return {'reach': change(-norm(nut - finger)), 'one': 1}\n"
JOBS = [
    Job(KITS[kit], tuple(actions.split()))
    for kit, actions in [
        ("m16", "screw"),
        ("m16", "pick place screw pick"),
        ("round", "place"),
        ("square", "pick place insert pick place insert"),
    ]
]


@pytest.fixture(autouse=True)
def in_this_process(monkeypatch):
    monkeypatch.setattr(trial, "EPISODES", 4)
    with parallel_config("sequential"):
        yield


def author_for(job):
    return composer(components_in(job), pair_of(job.kit), bool(job.kit.fit_sides))


def measured(steps, success=0.0, reached=None):
    return Measured(steps=steps, success_rate=success, reached=reached or {"": 0}, terms={}, episode_steps=9)


def test_change_is_after_less_before():
    envs = AssemblyBatch(PICK, 3, reward=(reward := checked_reward(REACH, PICK)))
    envs.reset(seed=0)
    before = envs.facts.distance[:, 0]
    rewards = envs.step(np.tile([0, 0, -1, 0, 0], (3, 1)))[1]
    assert reward.terms["reach"] == pytest.approx(before - envs.facts.distance[:, 0])
    assert rewards == pytest.approx(reward.terms["reach"] + 1)


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job.name)
def test_what_is_composed_passes_the_check(job):
    assert job_for(components_in(job), job.kit.name) == job
    terms = checked_reward(author_for(job)(None, 1, 0).source, job).terms
    assert all(f"reach {part}" in terms for part in job.part_names)


def test_every_stage_of_a_composed_reward_pays_a_skill_that_works(tmp_path):
    space = SkillSpace(tmp_path)
    network = network_for(space, PICK_PLACE, [space.get("nut_pick"), space.get("nut_place")], 0)
    reward = checked_reward(author_for(PICK_PLACE)(None, 0, 0).source, PICK_PLACE)
    result = trial.measure(PICK_PLACE, network, reward, 0, seed=0)
    assert result.success_rate >= 0.75
    assert min(result.reached.values()) >= 0.75
    assert all(result.terms[f"{stage} nut"] > 0.3 for stage in ("reach", "grasp", "carry", "seat", "release"))


def test_feedback_raises_the_first_component_that_is_not_done():
    author, (pick, place) = author_for(PICK_PLACE), map(str, components_in(PICK_PLACE))
    best = Candidate(source=author(None, 0, 0).source, measured=measured(1, reached={pick: 1, place: 0.2}))
    settings = [dict(re.findall(r"(?m)^([A-Z_]+) = (.*)", author(best, 0, seed).source)) for seed in range(100)]
    assert np.median([float(each["CARRY"]) for each in settings]) == pytest.approx(2 * 1.4, rel=0.15)
    assert np.median([float(each["REACH"]) for each in settings]) == pytest.approx(1, rel=0.1)


def test_a_search_resumes_from_a_candidate_that_lacks_some_numbers():
    source = author_for(PICK)(Candidate(source="REACH = 500", measured=measured(1)), 0, 0).source
    assert float(re.findall(r"REACH = (.*)", source)[0]) > 100
    assert "steer to nut" in checked_reward(source, PICK).terms


def test_the_worse_half_is_dropped_and_the_best_is_fed_back(tmp_path):
    told = []

    def author(best, place, _seed):
        told.append(best and best.source)
        return Draft(str(place)) if place < 5 else Draft("bad", ("line 1: no",) * 3, passed=False)

    def train(source, _earlier, steps):
        if source == "4":
            raise RefusedError(2, "not finite")
        return Trained(measured(steps, success=int(source) / 10), None)

    rounds = search(tmp_path, author, train, Budget(6, 2, 300), 0, unwatched)
    assert [each.measured and each.measured.steps for each in rounds[0].candidates] == [100, 100, 300, 300, None, None]
    assert rounds[0].executability == 4 / 8
    assert (told, best_of(rounds).source) == ([None] * 6 + ["3"] * 6, "3")


def test_a_reliable_candidate_ends_the_search_and_wins_however_briefly_it_trained(tmp_path):
    def train(source, _earlier, steps):
        return Trained(measured(steps, success=float(source)), None)

    budget = Budget(1, 3, 300, until_reliable=True)
    rounds = search(tmp_path, lambda best, *_: Draft("1" if best else "0.3"), train, budget, 0, unwatched)
    assert (len(rounds), best_of(rounds).source, best_of(rounds).measured.steps) == (2, "1", 100)


def test_a_command_becomes_a_reward_and_a_stored_skill(tmp_path, monkeypatch):
    monkeypatch.setattr(lessons, "BUDGET", Budget(1, 1, 1))
    for module, name, value in [(learning, "JUDGED_EPISODES", 2), (practice, "CHECK_EPISODES", 2)]:
        monkeypatch.setattr(module, name, value)
    monkeypatch.setattr(learning, "learn_when_due", lambda *_: None)
    space = SkillSpace(tmp_path)
    found, asked = Found([space.get("nut_pick")], [1], None), Learning(text="grab the nut", max_steps=1)
    result = lessons.learn_command(space, lambda _: found, asked, unwatched)
    assert space.get(result["id"]).description == "grab the nut"
    assert "# pick: finger → nut" in Path(result["reward"]).read_text()

    (broken := tmp_path / "broken.py").write_text("def reward():\n    return 1 / (1 - nut_held * (nut[2] > 0.045))")
    monkeypatch.setattr(practice, "success_rate", lambda *_: 0)
    with pytest.raises(InputError, match=r"broken\.py: line 2: .*not always finite"):
        lessons.learn_command(space, lambda _: found, asked, unwatched, reward_file=broken)


def test_a_search_survives_its_server_resumes_replays_and_keeps_edits(tmp_path):
    def run(folder, writer, seed=0):
        return Search('lift the "nut"', PICK, writer, Budget(1, 2, 1024), seed).run(tmp_path / folder, unwatched)

    with chat_server([completion("nonsense"), completion(REACH), (400, "gone")]) as (url, asked):
        with pytest.raises(DeviceError, match="gone"):
            run("first", Writer(Server(url=url, model="m")))
        assert "pick: finger → nut" in asked[0][1]["messages"][1]["content"]
    with chat_server([completion(REACH.replace("1}", "0}"))]) as (url, asked):
        result = run("first", Writer(Server(url=url, model="m")))
    ((_, request),) = asked
    assert 'The term "one" earns 35 an episode' in request["messages"][1]["content"]
    assert [each["executability"] for each in result["rounds"]] == [0.5, 1]

    replaying = Writer(replay=tmp_path / "first")
    run("second", replaying)
    assert len({(tmp_path / each / "round-2.json").read_text() for each in ("first", "second")}) == 1
    (tmp_path / "second/reward.py").write_text("mine")
    assert run("second", replaying)["kept_your_edits"]
    assert (tmp_path / "second/reward.py").read_text() == "mine"
    with pytest.raises(InputError, match="has seed 0"):
        run("second", replaying, seed=1)
    with pytest.raises(InputError, match="holds other files"):
        run(".", replaying)


def test_a_model_that_writes_nothing_usable_is_named(tmp_path):
    with chat_server([completion("I am a teapot.")]) as (url, asked):
        eureka = Writer(Server(url=url, model="m"), components=False)
        with pytest.raises(Exception, match=r"no function that runs.*line 1: not Python"):
            Search("lift the nut", PICK, eureka, Budget(1, 1, 1), 0).run(tmp_path, unwatched)
    assert len(asked) == 3
    assert "→" not in json.dumps(asked[0][1], ensure_ascii=False)


def test_a_file_reads_as_editors_save_it_or_is_named(tmp_path):
    (path := tmp_path / "reward.py").write_bytes((HEADER + REACH).replace("\n", "\r\n").encode("utf-8-sig"))
    assert list(read_reward(path, PICK).terms) == ["reach", "one"]
    for content, cause in [
        (REACH.replace("nut", "peg").encode(), "reward.py: line 2: unknown name 'peg'"),
        (REACH.encode("utf-16"), "not UTF-8"),
        ((HEADER.replace("1", "2") + REACH).encode(), "version 2 is newer"),
    ]:
        path.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            read_reward(path, PICK)
