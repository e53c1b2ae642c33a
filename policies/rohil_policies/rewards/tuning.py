"""Fine-tunes the reader's model on generated commands, with LoRA."""

import random
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from peft import LoraConfig, get_peft_model
from torch.nn.functional import cross_entropy
from torch.nn.utils.rnn import pad_sequence

from rohil_policies.rewards.commands import Example
from rohil_policies.rewards.reader import REPOSITORY, answer_of, load_base, prompt_of
from rohil_policies.work import Progress, tracked

RANK, BATCH, RATE = 6, 8, 1e-3
UNTAUGHT = -100


class _Sample(NamedTuple):
    tokens: torch.Tensor
    following: torch.Tensor
    """The next token, where it is part of the answer."""


def fine_tune(examples: Sequence[Example], out: Path, seed: int, progress: Progress) -> float:
    """One pass. Returns the mean loss of its last tenth."""
    torch.manual_seed(seed)
    base, tokenizer = load_base(torch.bfloat16)
    settings = LoraConfig(r=RANK, lora_alpha=2 * RANK, target_modules="all-linear")
    model = get_peft_model(base, settings)
    trained = [parameter for parameter in model.parameters() if parameter.requires_grad]
    samples = sorted((_sample(example, tokenizer) for example in examples), key=lambda sample: len(sample.tokens))
    batches = [samples[start : start + BATCH] for start in range(0, len(samples), BATCH)]  # Alike, to need no padding.
    random.Random(seed).shuffle(batches)
    optimizer = torch.optim.AdamW(trained, RATE, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda done: min((done + 1) / 20, 1) * (1 - done / len(batches))
    )
    losses = []
    for batch in tracked("fine-tuning", batches, len(batches), progress):
        optimizer.zero_grad()
        (loss := _loss(base, batch)).backward()
        torch.nn.utils.clip_grad_norm_(trained, 1.0)
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
    _save(model, out)
    return float(torch.tensor(losses[-len(losses) // 10 :]).mean())


def _sample(example: Example, tokenizer: Any) -> _Sample:
    prompt, *choices = tokenizer([prompt_of(example.text), *answer_of(example.clauses)])["input_ids"]
    answer = [token for choice in choices for token in choice]
    return _Sample(torch.tensor(prompt + answer[:-1]), torch.tensor([UNTAUGHT] * (len(prompt) - 1) + answer))


def _loss(base: Any, batch: list[_Sample]) -> torch.Tensor:
    tokens = pad_sequence([sample.tokens for sample in batch], batch_first=True)
    following = pad_sequence([sample.following for sample in batch], batch_first=True, padding_value=UNTAUGHT)
    with torch.autocast("cpu", torch.bfloat16):
        hidden = base.model(tokens, use_cache=False).last_hidden_state
        logits = base.lm_head(hidden[following != UNTAUGHT])
    return cross_entropy(logits.float(), following[following != UNTAUGHT])


def _save(model: Any, out: Path) -> None:
    """Without the path of this computer's copy of the base model, or peft's blank model card."""
    model.base_model.model.name_or_path = model.peft_config["default"].base_model_name_or_path = REPOSITORY
    model.half().save_pretrained(out, save_embedding_layers=False)
    (out / "README.md").unlink()
