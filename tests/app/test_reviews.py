"""Excluding and relabelling, in all that reads episodes; and keeping episodes when writing goes wrong."""

import errno
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from rohil import offline
from rohil.arguments import Arguments
from rohil.console.curves import History
from rohil.console.episodes import Library
from rohil.console.settings import ConsoleSettings
from rohil.exchange.exporting import export_run
from rohil.exchange.importing import import_run
from rohil.hardening import Hardening, harden
from rohil.plan import make_plan
from rohil.runs import Run
from rohil.session import episode_bytes
from rohil_policies.data.board import Board
from rohil_policies.data.episode import Episode
from rohil_policies.data.review import Review
from rohil_policies.data.run import RunFolder
from rohil_policies.hil.replay import Replay
from rohil_workcell.devices import Outcome
from rohil_workcell.env import WorkcellEnv
from rohil_workcell.errors import InputError

PRACTICE = 2


@pytest.fixture
def run(trained, tmp_path):
    return Run.open(shutil.copytree(trained, tmp_path / "run"))


@pytest.fixture
def learned(monkeypatch):
    """The episodes that reach a replay buffer."""
    episodes, add = [], Replay.add
    monkeypatch.setattr(Replay, "add", lambda replay, episode: episodes.append(episode) or add(replay, episode))
    return episodes


def holds(episodes, wanted):
    return any(np.array_equal(episode.action, wanted.action) for episode in episodes)


def review_two(run):
    """Excludes a demonstration, and reverses the label of some practice. Returns both as recorded."""
    shown, practised = (Episode.read(run.folder.recorded()[number]) for number in (0, PRACTICE))
    Library(run).review(0, Review(excluded=True))
    Library(run).review(PRACTICE, Review(label="failure" if practised.succeeded else "success"))
    return shown, practised


def test_resuming_learns_as_reviewed_and_makes_up_for_the_demonstration(run, learned):
    recorded = {path: path.read_bytes() for path in run.folder.recorded()}
    shown, practised = review_two(run)
    result = offline.train(make_plan(Arguments(run=run.path, steps=61)))
    assert (result["demonstrations"], result["steps"]) == (2, 61)
    assert not holds(learned, shown)
    assert [episode.succeeded for episode in learned if holds([episode], practised)] == [not practised.succeeded]
    assert sum(episode.demonstration for episode in learned) == 2
    assert all(path.read_bytes() == content for path, content in recorded.items())


def test_relighting_fine_tuning_export_and_a_new_run_follow_the_reviews(run, learned, tmp_path):
    (shown, practised), kept = review_two(run), len(run.folder.recorded()) - 1
    harden(Hardening(run=run.path, out=tmp_path / "hard", relit="jitter", updates=1), lambda *_: None)
    assert learned
    assert not holds(learned, shown)
    assert len(list(run.folder.relit.glob("jitter/*.safetensors"))) == kept
    export_run(run.path, "lerobot", tmp_path / "dataset")
    import_run(tmp_path / "dataset", tmp_path / "back", Arguments())
    make_plan(Arguments.model_validate({"run": tmp_path / "next", "from": run.path}))
    for name in ("hard", "back", "next"):
        episodes = [Episode.read(path) for path in RunFolder(tmp_path / name).episodes()]
        assert len(episodes) == kept
        assert not holds(episodes, shown)
        assert episodes[PRACTICE - 1].succeeded != practised.succeeded


def test_a_review_that_would_leave_nothing_to_learn_from_is_refused(run):
    library = Library(run)
    with pytest.raises(InputError, match="cannot be a failure"):
        library.review(0, Review(label="failure"))
    library.review(0, Review(excluded=True))
    with pytest.raises(InputError, match="last demonstration"):
        library.review(1, Review(excluded=True))
    library.review(0, Review())
    assert run.folder.episodes() == run.folder.recorded()


def test_a_review_typed_by_hand_meets_the_same_refusals(run):
    first, second = run.folder.recorded()[:2]
    Review(label="failure").write(first)
    with pytest.raises(InputError, match=r"000000\.review\.yaml: a demonstration cannot be a failure"):
        run.folder.tally()
    Library(run).review(0, Review(label="failure", excluded=True))
    assert run.folder.tally().demonstrations == 1
    Review(excluded=True).write(second)
    with pytest.raises(InputError, match=r"000001\.review\.yaml: the last demonstration"):
        run.folder.episodes()
    Library(run).review(1, Review())
    assert second in run.folder.episodes()


def test_an_episode_that_a_stop_ended_cannot_be_made_a_success(run):
    episode = Episode.read(run.folder.recorded()[PRACTICE]).relabelled(False)
    path = run.folder.add(replace(episode, valid=np.arange(len(episode)) < len(episode) - 1))
    with pytest.raises(InputError, match="interrupted the last step"):
        Library(run).review(int(path.stem), Review(label="success"))
    Review(label="success").write(path)
    with pytest.raises(InputError, match="interrupted the last step"):
        Episode.read(path)


def test_the_curves_follow_a_review_of_an_episode_of_this_launch(run):
    count = len(run.folder.recorded())
    history = History(ConsoleSettings(title="", real=False, force_limit_n=1, run=run.path, earlier_episodes=count))
    history.refresh()
    episode = Episode.read(run.folder.recorded()[PRACTICE]).relabelled(False)
    heard = [Outcome(True, False, 9, 9, 1), Outcome(False, False, len(episode), 0, 1), Outcome(False, False, 7, 0, 1)]
    assert history.outcomes(heard)[count:] == heard[1:]
    Review(label="success").write(run.folder.add(episode))
    history.refresh()
    assert [(each.succeeded, each.steps) for each in history.outcomes(heard)[count:]] == [
        (True, len(episode)),
        (False, 7),
    ]


def test_a_deleted_episodes_review_does_not_pass_to_the_next_with_its_number(run):
    episode = Episode.read(last := run.folder.recorded()[-1])
    Review(excluded=True).write(last)
    last.unlink()
    assert run.folder.add(episode) == run.folder.episodes()[-1] == last


def test_an_episode_is_written_into_the_room_reserved_for_it(run):
    folder, episode = run.folder, Episode.read(run.folder.recorded()[0])
    size = episode_bytes(run.task.model_copy(update={"episode_steps": len(episode)}))
    with folder.room_for_episode(size):
        (room,) = (path.stat() for path in run.path.glob("episodes/.*"))
        path = folder.add(episode)
    assert room.st_blocks * 512 >= size >= path.stat().st_size > 0.9 * size
    assert path.stat().st_ino == room.st_ino
    np.testing.assert_equal(Episode.read(path).to_arrays(), episode.to_arrays())


def test_a_full_disk_stops_the_run_before_the_arm_moves(run, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (leftover := run.path / "episodes/.000009.safetensors.1.partial").touch()
    monkeypatch.setattr(os, "posix_fallocate", full)
    monkeypatch.setattr(WorkcellEnv, "reset", lambda *_, **__: pytest.fail("it moved"))
    with pytest.raises(OSError, match=r"No space left.*episodes"):
        offline.train(make_plan(Arguments(run=run.path, steps=100)))
    assert not list(leftover.parent.glob(".*"))


def test_a_full_disk_reaches_whoever_logs_a_curve(tmp_path):
    board = Board(tmp_path, "actor")
    (file,) = tmp_path.iterdir()
    file.unlink()
    file.symlink_to("/dev/full")
    with pytest.raises(OSError, match="No space left"):
        board.add("episode", {"success": 1}, 0)


def test_ctrl_c_while_an_episode_is_written_keeps_it(run, monkeypatch):
    def interrupt(_file):
        monkeypatch.undo()
        raise KeyboardInterrupt

    before = run.folder.recorded()
    monkeypatch.setattr(os, "fsync", interrupt)
    with pytest.raises(KeyboardInterrupt):
        run.folder.add(Episode.read(before[0]))
    assert holds([Episode.read(run.folder.recorded()[len(before)])], Episode.read(before[0]))
