import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rigs.cli import result_of
from rohil.rewards.scenes import BUILT_IN
from rohil_policies.rewards.commands import SHARES, examples, training_patterns
from rohil_policies.rewards.components import STEPS, Clause, Pair, bind, check_none_left_out, splits_a_name, words_of
from rohil_policies.rewards.reader import SHIPPED_ADAPTER, Reader
from rohil_workcell.errors import InputError

GEARS = [
    Pair("spur gear", "place", "shaft", 3),
    Pair("bevel gear", "place", "axle"),
    Pair("battery", "insert", "bay", 2),
]


@pytest.fixture(scope="module")
def reader():
    return Reader()


def shown(components):
    return "; ".join(map(str, components))


@pytest.mark.parametrize(
    ("clauses", "expected"),
    [
        ([("small bevel gear", "", "place", "place")], "place: bevel_gear → axle"),
        (
            [("bay", "batery", "pick", "assemble")],
            "pick: finger → battery; place: battery → bay; insert: battery → bay",
        ),
        (
            [("spur gears", "shafts", "place", "place", "two")],
            "pick: finger → spur_gear; place: spur_gear → shaft; pick: finger → spur_gear2; place: spur_gear2 → shaft2",
        ),
        ([("batteries", "", "pick", "pick", "all")], "pick: finger → battery; pick: finger → battery2"),
    ],
)
def test_clauses_are_bound_to_the_scene(clauses, expected):
    assert shown(bind([Clause(*each) for each in clauses], GEARS)) == expected


@pytest.mark.parametrize(
    ("clause", "cause"),
    [
        (("gear", "", "pick", "pick"), "may be bevel gear or spur gear"),
        (("battery charger", "", "pick", "pick"), "has no 'battery charger'"),
        (("worm gear", "", "pick", "pick"), "has no 'worm gear'"),
        (("spur", "", "pick", "pick"), "has no 'spur'"),
        (("battery2", "", "pick", "pick"), "has no 'battery2'"),
        (("battery", "axle", "place", "place"), "no way to handle battery with axle"),
        (("shaft", "", "pick", "pick"), "no way to handle shaft"),
        (("battery", "", "screw", "screw"), "and not screw"),
        (("batteries", "", "pick", "pick", "three"), "more than the scene's 2"),
    ],
)
def test_what_the_scene_lacks_is_named(clause, cause):
    with pytest.raises(InputError, match=cause):
        bind([Clause(*clause)], GEARS)


def test_splits_share_no_command_and_no_object_and_labels_quote_their_commands():
    splits = [examples(split, 500) for split in SHARES]
    objects = [
        {name for each in split for pair in each.scene for name in (pair.part, pair.fixture)} for split in splits
    ]
    assert sum(map(len, objects)) == len(set.union(*objects))
    assert len({each.text for split in splits for each in split}) == 1500
    for text, clauses, scene in (each for split in splits for each in split):
        assert all(name in " ".join(words_of(text)) for clause in clauses for name in clause[:2])
        assert len(bind(clauses, scene)) >= len(clauses)


@pytest.mark.parametrize(
    ("kind", "crossed", "held_out"),
    [("pick", "pluck P up", "lift P up"), ("order", "B, and beforehand A", "B, but beforehand A")],
)
def test_crossing_words_for_training_gives_no_held_out_pattern(kind, crossed, held_out):
    patterns = {pattern for line in training_patterns(kind) for pattern in line}
    assert crossed in patterns
    assert held_out not in patterns


@pytest.mark.parametrize(
    ("text", "actions"),
    [
        ("Assemble the bolt and nut on the table", "pick place screw"),
        ("Pick up the nuts and place them on the bolts.", "pick place pick place"),
        ("Pick up the round peg and insert it into the round hole.", "pick place insert"),
        ("Screw the nut onto the bottom of the bolt.", "screw"),
    ],
)
def test_the_papers_commands_are_read(reader, text, actions):
    assert " ".join(each.action for each in reader.components(text, BUILT_IN)) == actions


@pytest.mark.parametrize(
    ("text", "cause"),
    [("put the gear on the shaft", "has no 'gear'"), ("don't pick up the nut", "asks for no"), ("a " * 200, "limit")],
    ids=range(3),
)
def test_other_commands_are_refused(reader, text, cause):
    with pytest.raises(InputError, match=cause):
        reader.components(text, BUILT_IN)


def test_a_numeral_counts_and_no_part_is_left_out(reader):
    assert len(reader.components("put 4 small gears on the shafts", [Pair("gear", "place", "shaft", 6)])) == 8
    three_kinds = "place the spur gear, place the bevel gear, and insert the battery"
    with pytest.raises(InputError, match=r"no step for it|more than 2 kinds|and not insert"):
        reader.components(three_kinds, GEARS)
    two_of_them = bind([Clause(name, "", "place", "place") for name in ("spur gear", "bevel gear")], GEARS)
    with pytest.raises(InputError, match="names the battery, but no step for it"):
        check_none_left_out(three_kinds, two_of_them, GEARS)


def test_a_name_is_never_cut_short(reader):
    words = words_of("put the spur gears on the gear shaft")
    assert [at for at in range(len(words) + 1) if splits_a_name(words, at, GEARS)] == [3]
    scene = [Pair("knob", "screw", "cupboard front")]
    assert (
        shown(reader.components("move the knob to the short cupboard front", scene)) == "place: knob → cupboard_front"
    )


@settings(max_examples=5)
@given(st.text(max_size=20))
def test_any_text_gives_well_formed_clauses(reader, noise):
    text = f"grab the {noise} pin"
    for clause in reader.clauses(text):
        assert clause.part in " ".join(words_of(text))
        assert STEPS.index(clause.first) <= STEPS.index(clause.last)


def test_the_adapter_is_small_and_a_missing_one_is_named(tmp_path):
    assert sum(path.stat().st_size for path in SHIPPED_ADAPTER.iterdir()) <= 5_000_000
    with pytest.raises(InputError, match="no adapter"):
        Reader(tmp_path)


def test_the_command_reads_for_a_users_scene():
    text, pairs = "Before you insert the fuse, put the cog on the axle", ["Cog, place, axle", "fuse,insert,clip"]
    found = result_of("reward", "components", text, *(f"--pair={pair}" for pair in pairs))["components"]
    assert json.dumps(found[:2]) == json.dumps(
        [{"action": "pick", "from": "finger", "to": "cog"}, {"action": "place", "from": "cog", "to": "axle"}]
    )
    assert [each["action"] for each in found[2:]] == ["pick", "place", "insert"]
