"""A frozen Hugging Face encoder that gives each token a vector in its context."""

import hashlib
from collections.abc import Iterator, Sequence

import numpy as np
import torch
import transformers
from torch import Tensor

from model.arrays import Array
from model.errors import EventscoutError
from model.hooks import Cache, Progress
from model.text.tokens import Range, windows

PIECES_PER_BATCH = 1024
_Window = tuple[int, range]


class Encoder:
    """Joins the middle layer, which knows syntax, to the last, which knows meaning.

    A token's vector is the mean over its sub-words, kept as one byte a dimension (see `pack`).
    """

    def __init__(self, name: str, cache: Cache | None = None) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
            self.transformer = transformers.AutoModel.from_pretrained(name, dtype=torch.float32)
        except (OSError, ValueError) as error:
            raise EventscoutError(
                f"Cannot load the encoder {name!r}: give the name of a Hugging Face "
                "model that this "
                f"machine can download, or a folder that holds one ({str(error).splitlines()[0]})"
            ) from error
        self.name, self.cache = name, cache
        self.device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        self.transformer.eval().to(self.device)
        config = self.transformer.config
        self.layers = (config.num_hidden_layers // 2, config.num_hidden_layers)
        self.context_width: int = len(self.layers) * config.hidden_size
        self._embeddings: Tensor = self.transformer.get_input_embeddings().weight.detach().cpu()
        self.word_width = self._embeddings.shape[1]
        self._longest = min(self.tokenizer.model_max_length, config.max_position_embeddings - 2)
        weights = torch.cat([p.detach().flatten()[:64] for p in self.transformer.parameters()])
        self.fingerprint = hashlib.blake2b(weights.cpu().numpy().tobytes()).hexdigest()[:32]

    def word_vectors(self, words: Sequence[str]) -> Tensor:
        """[words, word_width]: the mean input embedding of each word's sub-words."""
        if not words:
            return torch.zeros(0, self.word_width)
        pieces = self.tokenizer(list(words), add_special_tokens=False)["input_ids"]
        flat = torch.tensor([piece for word in pieces for piece in word], dtype=torch.long)
        starts = torch.tensor([0, *map(len, pieces[:-1])]).cumsum(0)
        return torch.nn.functional.embedding_bag(flat, self._embeddings, starts, mode="mean")

    def context_vectors(
        self, texts: Sequence[str], tokens: Sequence[list[Range]], progress: Progress | None = None
    ) -> Tensor:
        """[all tokens, context_width], packed. Texts in the cache are not read again."""
        offsets = np.cumsum([0, *map(len, tokens)])
        result = np.zeros((offsets[-1], self.context_width), dtype=np.int8)
        missing: dict[int, bytes] = {}
        for index, text in enumerate(texts):
            key = hashlib.blake2b((self.fingerprint + text).encode(), digest_size=16).digest()
            own = result[offsets[index] : offsets[index + 1]]
            found = self.cache.get(key) if self.cache is not None else None
            if found is not None and len(found) == own.size:
                own[:] = np.frombuffer(found, dtype=np.int8).reshape(own.shape)
            else:
                missing[index] = key
        todo = [(i, window) for i in missing for window in windows(texts[i], tokens[i])]
        for done, ((index, window), vectors) in enumerate(self._read(todo, texts, tokens), 1):
            result[offsets[index] + window.start : offsets[index] + window.stop] = vectors
            if progress:
                progress(done, len(todo))
        if self.cache is not None and missing:
            self.cache.update(
                {key: result[offsets[i] : offsets[i + 1]].tobytes() for i, key in missing.items()}
            )
        return torch.from_numpy(result)

    def _read(
        self, todo: list[_Window], texts: Sequence[str], tokens: Sequence[list[Range]]
    ) -> Iterator[tuple[_Window, Array]]:
        """Encode windows in batches of like length. One with too many sub-words takes several
        rows."""
        if not todo:
            return
        spans = [np.array(tokens[i][window.start : window.stop]) for i, window in todo]
        encoded = self.tokenizer(
            [texts[i][own[0, 0] : own[-1, 1]] for (i, _), own in zip(todo, spans, strict=True)],
            truncation=True,
            max_length=self._longest,
            return_overflowing_tokens=True,
            return_offsets_mapping=True,
        )
        pieces, owners = encoded["input_ids"], encoded["overflow_to_sample_mapping"]
        rows_left = np.bincount(owners)
        sums: dict[int, Array] = {}
        for batch in _batches([len(row) for row in pieces]):
            for row, states in zip(batch, self._states([pieces[r] for r in batch]), strict=True):
                owner = owners[row]
                own = spans[owner] - spans[owner][0, 0]
                start, end = np.array(encoded["offset_mapping"][row]).T
                inside = (start < own[:, 1:]) & (end > own[:, :1]) & (end > start)
                sums[owner] = sums.get(owner, 0) + inside.astype(np.float32) @ states[: len(start)]
                rows_left[owner] -= 1
                if not rows_left[owner]:
                    yield todo[owner], pack(sums.pop(owner), len(self.layers))

    @torch.inference_mode()
    def _states(self, pieces: list[list[int]]) -> Array:
        """[rows, longest row, context_width]"""
        ids = torch.full((len(pieces), max(map(len, pieces))), self.tokenizer.pad_token_id or 0)
        mask = torch.zeros_like(ids)
        for row, own in enumerate(pieces):
            ids[row, : len(own)], mask[row, : len(own)] = torch.tensor(own), 1
        output = self.transformer(
            input_ids=ids.to(self.device),
            attention_mask=mask.to(self.device),
            output_hidden_states=True,
        )
        return torch.cat([output.hidden_states[n] for n in self.layers], dim=-1).cpu().numpy()


def _batches(lengths: list[int]) -> Iterator[list[int]]:
    order = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    start = 0
    while start < len(order):
        size = max(1, PIECES_PER_BATCH // lengths[order[start]])
        yield order[start : start + size]
        start += size


def pack(vectors: Array, layers: int) -> Array:
    """Keep each layer's direction in bytes. The square root saves small values from outliers."""
    split = vectors.reshape(len(vectors), layers, -1)
    size = np.abs(split)
    roots = np.sign(split) * np.sqrt(size / size.max(axis=-1, keepdims=True).clip(min=1e-9))
    return np.rint(127 * roots).astype(np.int8).reshape(vectors.shape)


def unpack(packed: Tensor, layers: int = 2) -> Tensor:
    """[tokens, layers, width] unit vectors."""
    roots = packed.float().unflatten(1, (layers, -1))
    squares = roots.mul_(roots.abs())
    return squares.div_(squares.norm(dim=-1, keepdim=True).clamp_(min=1e-9))
