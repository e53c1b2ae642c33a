"""Sentence-BERT, and a store of the vectors that every process would otherwise compute again."""

import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import closing, suppress
from functools import cache

import numpy as np
from platformdirs import user_cache_path
from tokenizers import Tokenizer

from rohil_policies.downloads import model_folder
from rohil_policies.skills.retrieval.bert import Bert

REPOSITORY = "sentence-transformers/all-MiniLM-L6-v2"
FILES = ("*.json", "vocab.txt", "model.safetensors")
DIMENSIONS, MAX_TOKENS, BATCH = 384, 256, 64
MAX_RECENT = 2000


@cache
def english_words() -> frozenset[str]:
    """The words that the model knows whole. They come by frequency, and the short, rare ones are mostly names."""
    words = (model_folder(REPOSITORY, FILES) / "vocab.txt").read_text("utf-8").split()
    return frozenset(word for at, word in enumerate(words) if word.isalpha() and (len(word) > 3 or at < 20_000))


@cache
def _model() -> tuple[Tokenizer, Bert]:
    folder = model_folder(REPOSITORY, FILES)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(MAX_TOKENS)
    return tokenizer, Bert(folder)


def encode(texts: Sequence[str]) -> np.ndarray:
    """A unit vector for each text: along the mean of its tokens' features."""
    (tokenizer, bert), sums = _model(), np.empty((len(texts), DIMENSIONS), np.float32)
    by_length = np.argsort([len(text) for text in texts])  # A batch is padded to its longest.
    for batch in np.split(by_length, range(BATCH, len(texts), BATCH)):
        encodings = tokenizer.encode_batch([texts[at] for at in batch])
        mask = np.array([one.attention_mask for one in encodings], bool)
        sums[batch] = bert(np.array([one.ids for one in encodings]), mask).sum(1, where=mask[..., None])
    return sums / np.linalg.norm(sums, axis=1, keepdims=True)


class Vectors:
    def __init__(self) -> None:
        self._file = user_cache_path("rohil") / f"sbert-1-{model_folder(REPOSITORY, FILES).name[:16]}.sqlite"
        self._kept: dict[str, np.ndarray] = {}
        self._recent: dict[str, np.ndarray] = {}

    def __getitem__(self, text: str) -> np.ndarray:
        self.prepare([text])
        return self._kept[text] if text in self._kept else self._recent[text]

    def prepare(self, texts: Iterable[str]) -> None:
        """Encode what a query will need in one pass, which costs little more than one text does."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._kept and text not in self._recent]:
            if len(self._recent) > MAX_RECENT:
                self._recent.clear()
            self._recent.update(zip(new, encode(new), strict=True))

    def keep(self, texts: Sequence[str]) -> np.ndarray:
        """The rows of texts that outlive a query."""
        if new := [text for text in dict.fromkeys(texts) if text not in self._kept]:
            self._kept.update(self._read(new))
            if new := [text for text in new if text not in self._kept]:
                self._kept.update(zip(new, encode(new), strict=True))
                self._write(new)
        return np.array([self._kept[text] for text in texts], np.float32).reshape(-1, DIMENSIONS)

    def _read(self, texts: list[str]) -> dict[str, np.ndarray]:
        query = f"SELECT text, vector FROM vectors WHERE text = ? AND length(vector) = {4 * DIMENSIONS}"
        with suppress(sqlite3.Error, OSError), closing(self._open()) as store:
            rows = [row for text in texts for row in store.execute(query, (text,))]
            return {text: np.frombuffer(vector, np.float32) for text, vector in rows}
        return {}

    def _write(self, texts: list[str]) -> None:
        # A store that is busy, read-only or damaged costs time, never an answer.
        try:
            with closing(self._open()) as store, store:
                rows = ((text, self._kept[text].tobytes()) for text in texts)
                store.executemany("REPLACE INTO vectors VALUES (?, ?)", rows)
        except (sqlite3.OperationalError, OSError):
            pass
        except sqlite3.DatabaseError:
            self._file.unlink(missing_ok=True)

    def _open(self) -> sqlite3.Connection:
        self._file.parent.mkdir(parents=True, exist_ok=True)
        store = sqlite3.connect(self._file, timeout=1)
        store.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
        return store
