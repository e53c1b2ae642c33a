"""BERT's forward pass in NumPy. It is as quick as in torch and transformers, which take seconds to import."""

import json
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy.special import ndtr, softmax


class Bert:
    """The encoder of Devlin et al. (2019), from a folder as Hugging Face stores it."""

    def __init__(self, folder: Path) -> None:
        self._weights = load_file(folder / "model.safetensors")
        self._config = json.loads((folder / "config.json").read_bytes())

    def __call__(self, tokens: np.ndarray, mask: np.ndarray) -> np.ndarray:
        """From texts × tokens, with a mask that is false for padding, to texts × tokens × features."""
        words, positions, kinds = (
            self._weights[f"embeddings.{name}_embeddings.weight"] for name in ("word", "position", "token_type")
        )
        x = self._norm("embeddings", words[tokens] + kinds[0] + positions[: tokens.shape[1]])
        for index in range(self._config["num_hidden_layers"]):
            layer = f"encoder.layer.{index}"
            x = self._added(f"{layer}.attention.output", x, self._attend(f"{layer}.attention.self", x, mask))
            wide = self._linear(f"{layer}.intermediate.dense", x)
            x = self._added(f"{layer}.output", x, wide * ndtr(wide))  # GELU
        return x

    def _attend(self, name: str, x: np.ndarray, mask: np.ndarray) -> np.ndarray:
        by_head = (*mask.shape, self._config["num_attention_heads"], -1)
        queries, keys, values = (
            self._linear(f"{name}.{role}", x).reshape(by_head).swapaxes(1, 2) for role in ("query", "key", "value")
        )
        scores = np.where(mask[:, None, None], queries @ keys.swapaxes(2, 3) / keys.shape[-1] ** 0.5, -np.inf)
        return (softmax(scores, axis=-1) @ values).swapaxes(1, 2).reshape(x.shape)

    def _added(self, name: str, x: np.ndarray, update: np.ndarray) -> np.ndarray:
        return self._norm(name, x + self._linear(f"{name}.dense", update))

    def _linear(self, name: str, x: np.ndarray) -> np.ndarray:
        # One product for all texts, since each product reads the whole matrix.
        rows = (self._weights[f"{name}.weight"] @ x.reshape(-1, x.shape[-1]).T).T
        return rows.reshape(*x.shape[:-1], -1) + self._weights[f"{name}.bias"]

    def _norm(self, name: str, x: np.ndarray) -> np.ndarray:
        spread = np.sqrt(x.var(-1, keepdims=True) + self._config["layer_norm_eps"])
        gain, bias = (self._weights[f"{name}.LayerNorm.{part}"] for part in ("weight", "bias"))
        return (x - x.mean(-1, keepdims=True)) / spread * gain + bias
