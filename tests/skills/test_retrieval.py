import csv
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rohil_policies.downloads import model_folder
from rohil_policies.skills.card import Skill, write_card
from rohil_policies.skills.retrieval import Retriever, sbert
from rohil_policies.skills.retrieval.spelling import GLOSSARY_WORDS
from rohil_policies.skills.retrieval.wording import PHRASE_WORDS
from rohil_policies.skills.space import SkillSpace
from rohil_workcell.errors import InputError

TUNING = Path(__file__).parents[2] / "benchmarks" / "commands" / "tuning.csv"
BASIC = {
    "nut_pick": "Pick up the nut.",
    "nut_place": "Place the nut on the bolt.",
    "nut_screw": "Screw the nut down the bolt.",
    "peg_pick": "Pick up the peg.",
    "peg_place": "Place the peg over the hole.",
    "peg_insert": "Insert the peg into the hole.",
}
NUT_JOB, PEG_JOB = list(BASIC)[:3], list(BASIC)[3:]


def network(name, description, *actions, **more):
    scene = "nut_bolt" if name.startswith("nut") else "peg_hole"
    return Skill(name=name, description=description, model="network", scene=scene, actions=actions, **more)


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("skills")
    for number, (name, description) in enumerate(BASIC.items(), start=1):
        write_card(folder / "shipped" / name, network(name, description, name[4:], id=number))
    space = SkillSpace(folder / "space", folder / "shipped")
    return space, Retriever(space)


@pytest.fixture
def retriever(shared):
    return shared[1]


@pytest.fixture
def add(shared):
    space, added = shared[0], []
    yield lambda card: added.append(space.add(card, lambda folder: None))
    for skill in added:
        space.remove(skill.id)


def names(retriever, text):
    return [match.skill.name for match in retriever.find(text)]


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("put the peg in the hole", ["peg_insert"]),
        ("Pick up the round peg and insert it into the round hole", PEG_JOB),
        ("assemble the nut and bolt", NUT_JOB),
        ("Pick up the nuts and place them on the bolts", NUT_JOB[:2] * 2),
        ("Before you tigthen the nut, could you grab it?", NUT_JOB),
        ("Tighten the nut after inserting the peg", ["peg_insert", "nut_screw"]),
        ("relay the bronze nut to the bolt", ["nut_place"]),  # Two words that only SBERT can place.
        ("Pick up the nut but don't place it", []),
        ("Pick up the nut and make coffee", []),
        ("Pick up the washer", []),
        ("Lift the peg out of the hole", []),
        ("Insert the peg and then pick it up", []),
    ],
)
def test_a_command_gives_its_steps_in_order_or_nothing(retriever, text, wanted):
    assert names(retriever, text) == wanted


def test_a_sample_of_the_tuning_set_still_passes(retriever):
    with TUNING.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["group"] != "taught"][::8]
    right = [[match.skill.kind for match in retriever.find(row["command"])] == row["steps"].split() for row in rows]
    assert np.mean(right) >= 0.97


def test_a_taught_skill_is_found_by_what_its_description_means(retriever, add):
    assert retriever.find("plug in the usb cable") == []
    add(Skill(name="usb", description="Insert the USB plug into its socket", model="taught"))
    add(Skill(name="nut_off", description="Unscrew the nut from the bolt", model="taught"))
    assert retriever.whole("plug in the usb cable").name == "usb"
    assert names(retriever, "assemble the nut and bolt, but first plug in the usb cable") == ["usb", *NUT_JOB]
    assert names(retriever, "run usb, then loosen the nut, then screw it down") == ["usb", "nut_off", "nut_screw"]
    for near_miss in ("unplug the usb cable", "plug in the hdmi cable", "paint the usb plug"):
        assert retriever.find(near_miss) == []


def test_a_name_that_is_a_verb_calls_its_skill(retriever, add):
    add(Skill(name="park", description="move the module out of the way", model="taught"))
    add(Skill(name="shelve", description="Pick up the cup and put it on the top shelf", model="taught"))
    add(Skill(name="pick", description="Fetch the red block", model="taught"))
    for text in ("park", "park the module", "please park the module", "run park", "run the park skill"):
        assert names(retriever, text) == ["park"]
    assert names(retriever, "park the module, then shelve the cup") == ["park", "shelve"]
    assert names(retriever, "park the nut on the bolt") == ["nut_place"]
    assert names(retriever, "pick and place the nut") == NUT_JOB[:2]
    for near_miss in ("park the car", "unpark the module", "park the module in the slot", "put the module down"):
        assert retriever.find(near_miss) == []
    assert retriever.find("pick the green block") == retriever.find("shelve the cup on the bottom shelf") == []


def test_a_users_basic_skill_serves_where_its_description_fits_better(retriever, add):
    add(network("nut_pick_again", "Pick up the nut.", "pick", success_rate=1))
    add(network("nut_wing", "Pick up the wing nut.", "pick"))
    add(network("peg_gear", "Pick up the gear.", "pick"))
    assert names(retriever, "pick up the nut") == ["nut_pick"]
    assert retriever.find("pick up the nut")[0].score > 0.9 > retriever.find("fetch the nut")[0].score
    assert names(retriever, "grab the wing nut and put it on the bolt") == ["nut_wing", "nut_place"]
    assert names(retriever, "grab the gear") == ["peg_gear"]


def test_whole_is_the_best_measured_and_then_the_newest(retriever, add):
    text = "grab the nut and set it on the bolt"
    assert retriever.whole(text) is None
    for name, rate in (("nut_old", 0.99), ("nut_new", 0.99), ("nut_poor", 0.5), ("nut_untried", None)):
        add(network(name, "Pick up the nut and place it on the bolt.", "pick", "place", success_rate=rate))
    assert retriever.whole(text).name == "nut_new"
    assert retriever.whole("nut_poor").name == "nut_poor"
    assert names(retriever, text) == names(retriever, "nut_poor") == NUT_JOB[:2]


def test_a_skill_with_a_step_that_no_other_has_is_its_own_source(retriever, add):
    add(network("peg_seat", "Insert the peg and twist it to lock.", "insert", "twist"))
    assert names(retriever, "insert the peg and twist it to lock") == ["peg_seat"]
    assert retriever.whole("Please insert the peg and twist it to lock").name == "peg_seat"


@pytest.mark.parametrize(
    ("text", "why"), [(" \n", "empty"), ("nut " * 10**6, "limit"), ("\udcff", "UTF-8")], ids=range(3)
)
def test_bad_text_is_refused(retriever, text, why):
    with pytest.raises(InputError, match=why):
        retriever.find(text)


WORDS = st.sampled_from(sorted(GLOSSARY_WORDS | PHRASE_WORDS)) | st.sampled_from(["the nut", "it", "and", ",", "_"])


@settings(max_examples=60)
@given(st.lists(WORDS | st.text(max_size=3), max_size=8), st.lists(WORDS, max_size=4))
def test_no_words_around_a_refusal_make_a_move(shared, before, after):
    assert shared[1].find(" ".join([*before, ". never pick up the nut .", *after])) == []
    shared[1].find(" ".join([*before, "nut", *after]))


def test_the_vectors_are_those_of_sentence_transformers():
    from sentence_transformers import SentenceTransformer

    texts = [*sorted(GLOSSARY_WORDS)[: sbert.BATCH], *BASIC.values(), "", " Écrou 螺母 [SEP] 🔩", "nut, " * 200]
    reference = SentenceTransformer(str(model_folder(sbert.REPOSITORY, sbert.FILES)), device="cpu")
    np.testing.assert_allclose(sbert.encode(texts), reference.encode(texts, normalize_embeddings=True), atol=1e-5)


def test_vectors_are_read_back_from_disk_and_a_damaged_store_is_replaced(monkeypatch, tmp_path):
    monkeypatch.setattr(sbert, "user_cache_path", lambda name: tmp_path)
    first = sbert.Vectors().keep(["a nut"])
    [store] = tmp_path.iterdir()
    store.write_bytes(b"not a database" * 100)
    for _ in range(2):
        sbert.Vectors().keep(["a nut"])
    monkeypatch.delattr(sbert, "encode")
    np.testing.assert_array_equal(sbert.Vectors().keep(["a nut"]), first)
