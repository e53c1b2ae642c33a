"""Reads a command into clauses, with a small LLaMA-family model that was fine-tuned for it (ITS, section 3.1.1).

The model only ever chooses among words of the command and names of steps, so whatever it gives is well formed.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import torch

from rohil_policies.downloads import model_folder
from rohil_policies.rewards.components import (
    COUNTS,
    STEPS,
    Clause,
    Component,
    Pair,
    bind,
    check_none_left_out,
    splits_a_name,
    words_of,
)
from rohil_workcell.errors import InputError

REPOSITORY, FILES = "HuggingFaceTB/SmolLM2-135M-Instruct", ("*.json", "merges.txt", "model.safetensors")
SHIPPED_ADAPTER = Path(__file__).parent / "adapter"
MAX_CLAUSES, MAX_NAME_WORDS, MAX_WORDS = 2, 4, 100
TAUGHT_COUNTS = ("one", "two", "three", "all")
NOTHING, MORE, END = " none", " then", "\n"
Tokens = tuple[int, ...]


def prompt_of(text: str) -> str:
    """Only its words and stops, so that every name in the answer is spelt as here."""
    plain = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return "".join(" " * piece.isalnum() + piece for piece in re.findall(r"[^\W_]+|[,.;:?]|'[a-z]+", plain)) + END


def answer_of(clauses: Sequence[Clause]) -> list[str]:
    """The choices that `Reader` should make, in order."""
    choices = []
    for clause in clauses:
        names = [f" {name}," if name else NOTHING for name in (clause.part, clause.fixture)]
        choices += [*names, f" {clause.first}", f" {clause.last}", f" {clause.number}", MORE]
    return [*choices[:-1], END] if clauses else [NOTHING]


def checked_words(text: str) -> list[str]:
    if len(words := words_of(text)) > MAX_WORDS:
        raise InputError(f"the command has {len(words)} words; the limit is {MAX_WORDS}")
    return words


def load_base(dtype: torch.dtype) -> tuple[Any, Any]:
    """The model and its tokenizer."""
    from transformers import AutoModelForCausalLM, AutoTokenizer  # This takes seconds.
    from transformers.utils.logging import disable_progress_bar

    disable_progress_bar()
    folder = model_folder(REPOSITORY, FILES)
    return AutoModelForCausalLM.from_pretrained(folder, dtype=dtype), AutoTokenizer.from_pretrained(folder)


class Reader:
    def __init__(self, adapter: Path | None = None) -> None:
        from peft import PeftModel

        adapter = adapter or SHIPPED_ADAPTER
        if not (adapter / "adapter_model.safetensors").is_file():  # peft would look for a pickle, or on the hub.
            raise InputError(f"{adapter}: no adapter here; `rohil reward train` makes one")
        base, self._tokenizer = load_base(torch.float32)
        try:
            self._model = PeftModel.from_pretrained(base, adapter, torch_device="cpu").merge_and_unload()
        except Exception as error:
            raise InputError(f"{adapter}: the adapter is damaged: {str(error)[:200]}") from None

    def components(self, text: str, scene: Sequence[Pair]) -> list[Component]:
        if not (clauses := list(self.clauses(text, scene))):
            raise InputError("the command asks for no picking, placing, screwing or inserting")
        check_none_left_out(text, components := bind(clauses, scene), scene)
        return components

    def clauses(self, text: str, scene: Sequence[Pair] = ()) -> Iterator[Clause]:
        words = checked_words(text)
        ends = (end for end in range(1, len(words) + 1) if not splits_a_name(words, end, scene))
        spans = (words[start:end] for end in ends for start in range(max(end - MAX_NAME_WORDS, 0), end))
        names = {f" {' '.join(span)},": " ".join(span) for span in spans} | {NOTHING: ""}
        answer = _Answer(self._model, self._tokenizer, prompt_of(text))
        for _ in range(MAX_CLAUSES):
            if not (part := names[answer.choose(list(names))]):
                return
            fixture, first = names[answer.choose(list(names))], answer.choose_word(STEPS[:-1])
            last = answer.choose_word([first, "assemble"] if first in STEPS[2:] else STEPS[STEPS.index(first) :])
            number = answer.choose_word(TAUGHT_COUNTS)
            yield Clause(part, fixture, first, last, _numeral(part, words) or number)
            if answer.choose([MORE, END]) == END:
                return
        raise InputError(f"the command is about more than {MAX_CLAUSES} kinds of part; split it")


def _numeral(part: str, words: list[str]) -> str | None:
    """Of a plural, as in "4 small gears". The model knows only a few."""
    pattern = rf"(?<!step )\b({'|'.join(COUNTS)}) (?!mm|cm|inch)(?:(?!the |two |three )\w+ ){{0,2}}{part.split()[-1]}\b"
    found = re.search(pattern, " ".join(words)) if part.endswith("s") else None
    return found[1] if found and COUNTS[found[1]] > 1 else None


class _Answer:
    """Greedy decoding. The model runs only where there is a choice to make."""

    def __init__(self, model: Any, tokenizer: Any, prompt: str) -> None:
        from transformers import DynamicCache

        self._model, self._tokenizer = model, tokenizer
        self._unread, self._cache = list(self._tokens([prompt])[0]), DynamicCache(config=model.config)

    def choose_word(self, words: Sequence[str]) -> str:
        return self.choose([f" {word}" for word in words]).strip()

    def choose(self, options: Sequence[str]) -> str:
        left = dict(zip(self._tokens(options), options, strict=True))
        while () not in left:
            allowed = sorted({tokens[0] for tokens in left})
            token = allowed[int(self._logits()[allowed].argmax())] if len(allowed) > 1 else allowed[0]
            self._unread.append(token)
            left = {tokens[1:]: option for tokens, option in left.items() if tokens[0] == token}
        return left[()]

    @torch.inference_mode()
    def _logits(self) -> torch.Tensor:
        output = self._model(torch.tensor([self._unread]), cache=self._cache, logits_to_keep=1)
        self._unread = []
        return output.logits[0, -1]

    def _tokens(self, texts: Sequence[str]) -> list[Tokens]:
        return list(map(tuple, self._tokenizer(list(texts))["input_ids"]))
