import multiprocessing
import os
import signal

import pytest

from rohil_policies.skills.card import CARD, Skill, write_card
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.errors import InputError

# Forking is quick, and the children touch only files.
FORK = multiprocessing.get_context("fork")


def taught(name):
    return Skill(name=name, description=f"Do {name}.", model="taught")


def write(folder):
    (folder / "weights").write_bytes(b"weights")


@pytest.fixture
def space(tmp_path):
    card = Skill(id=1, name="nut_pick", description="Pick.", model="network", scene="nut_bolt", actions=("pick",))
    write_card(tmp_path / "shipped" / "nut_pick", card)
    return SkillSpace(tmp_path / "space", tmp_path / "shipped")


def test_a_skill_is_stored_and_its_id_is_never_given_again(space):
    first = space.add(taught("first"), write)
    assert [(skill.id, skill.kind) for skill in space.skills()] == [(1, "pick"), (101, "taught")]
    assert space.get("first") == space.get(101) == space.get("101") == first
    assert (space.folder_of(first) / "weights").read_bytes() == b"weights"
    space.remove("first")
    assert space.add(taught("first"), write).id == 102


def test_what_would_break_the_space_is_refused(space):
    space.add(taught("source"), write)
    for refused, why in [
        (lambda: space.add(taught("nut_pick"), write), "choose another name"),
        (lambda: space.add(taught("a").model_copy(update={"name": "../a"}), write), "lower-case letters"),
        (lambda: space.remove(1), "comes with rohil"),
        (lambda: space.get("sorce"), "did you mean source"),
        (lambda: SkillSpace(space.folder / ".ids" / "101").skills(), "a Skill Space is a folder"),
    ]:
        with pytest.raises(InputError, match=why):
            refused()
    assert len(space.skills()) == 2


@pytest.mark.parametrize("file", [CARD, "weights", "checksums.json"])
def test_a_damaged_skill_is_named_and_harms_no_other(space, tmp_path, file):
    broken, sound = space.add(taught("broken"), write), space.add(taught("sound"), write)
    (space.folder_of(broken) / file).write_bytes(b"\xff{")
    for seen in (space, SkillSpace(space.folder, tmp_path / "shipped")):
        with pytest.raises(InputError, match=rf"skill 101 \(broken\) is damaged: .*{file}"):
            seen.get("broken")
        assert sound in seen.skills()
        assert list(seen.damaged()) == [101]
    space.remove("broken")
    assert space.damaged() == {}


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_writers_that_race_or_are_killed_leave_only_whole_skills(space):
    def add_ten(writer):
        for number in range(10):
            space.add(taught(f"w{writer}_{number}"), write)

    def die(folder):
        write(folder)
        os.kill(os.getpid(), signal.SIGKILL)

    writers = [FORK.Process(target=space.add, args=(taught("killed"), die))]
    writers += [FORK.Process(target=add_ten, args=(writer,)) for writer in range(3)]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        assert space.damaged() == {}
    assert [writer.exitcode for writer in writers] == [-signal.SIGKILL, 0, 0, 0]
    assert [skill.id for skill in space.skills()] == [1, *range(101, 131)]
    assert space.add(taught("killed"), write).id == 131
