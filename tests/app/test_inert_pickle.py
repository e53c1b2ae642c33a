import pickle
from collections import OrderedDict
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rohil.exchange.inert_pickle import read_pickle
from rohil_workcell.errors import InputError

CUBE = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
PLAIN = [
    OrderedDict(plain=CUBE, again=CUBE, fortran=CUBE.T, turned=CUBE.transpose(1, 0, 2), reversed=CUBE[..., ::-1]),
    {"big_endian": CUBE.astype(">i2"), "flag": np.True_, "number": np.float64(0.25), "one": np.array(3)},
    [None, True, -70_000, 2**70, 0.5, "text", (), (1, 2, 3, 4)],
]


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("pickles") / "file.pkl"
    return lambda content: (path.write_bytes(content), read_pickle(path))[1]


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_plain_data_reads_as_pickle_would(read, protocol):
    np.testing.assert_equal(read(pickle.dumps(PLAIN, protocol)), PLAIN)


def test_numpy_1_spells_its_modules_differently(read):
    content = pickle.dumps(PLAIN, 3)
    assert b"numpy._core." in content
    np.testing.assert_equal(read(content.replace(b"numpy._core.", b"numpy.core.")), PLAIN)


@pytest.mark.parametrize("protocol", range(6))
def test_what_a_file_names_is_never_called(read, tmp_path, protocol):
    class Touches:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(InputError, match="asks to run" if protocol > 1 else "not a pickle of plain data"):
        read(pickle.dumps([{"observations": Touches()}], protocol))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (pickle.dumps(np.array([{}])), "only numbers are read"),
        (pickle.dumps(np.zeros(2, [("field", "O")])), "only numbers are read"),
        (pickle.dumps({(1, 2): 3}), "neither text nor a whole number"),
        (b"\x80\x04\x8e" + (2**60).to_bytes(8, "little"), "only 0 remain"),
        (b"", "empty"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_anything_else_is_refused(read, content, cause):
    with pytest.raises(InputError, match=cause):
        read(content)


@given(st.data())
def test_damage_is_refused_or_harmless_and_a_cut_is_always_refused(read, data):
    content = pickle.dumps(PLAIN, data.draw(st.integers(2, 5)))
    at = data.draw(st.integers(0, len(content) - 1))
    with suppress(InputError):
        read(content[:at] + data.draw(st.binary(min_size=1, max_size=1)) + content[at + 1 :])
    with pytest.raises(InputError):
        read(content[:at])
