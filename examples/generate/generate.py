"""Streams a language model's answer, token by token, with its cache growing in place.

usage: python examples/generate/generate.py FOLDER QUESTION [--tokens N]

It needs `pip install tokenizers`. README.md beside it says how to make FOLDER.
"""

import argparse
import json
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path

import numpy as np
import sluice
from tokenizers import Tokenizer
from tokenizers.decoders import DecodeStream

END_OF_TURN = "<|im_end|>"
CHAT = "<|im_start|>user\n{}<|im_end|>\n<|im_start|>assistant\n"


def generate(
    session: sluice.Session, head_size: int, prompt: list[int], count: int
) -> Iterator[int]:
    """Yields the likeliest next token, `count` times."""
    caches = {}
    for spec in session.get_inputs():
        if spec.name.startswith("past_key_values.") and spec.shape:
            shape = (1, int(spec.shape[1] or 0), len(prompt) + count, head_size)
            caches[spec.name.removeprefix("past_key_values.")] = np.empty(shape, spec.dtype)

    tokens, length = prompt, 0
    for _ in range(count):
        past, length = length, length + len(tokens)
        feeds = {
            "input_ids": np.array([tokens], np.int64),
            "attention_mask": np.ones((1, length), np.int64),
            **{f"past_key_values.{name}": cache[:, :, :past] for name, cache in caches.items()},
        }
        # Each present starts with its past, so a run writes only the new rows.
        out = {f"present.{name}": cache[:, :, :length] for name, cache in caches.items()}
        (logits,) = session.run(["logits"], feeds, out=out)
        tokens = [int(logits[0, -1].argmax())]
        yield tokens[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path, help="as the builder wrote it")
    parser.add_argument("question")
    parser.add_argument("--tokens", type=int, default=200, help="the most to generate")
    arguments = parser.parse_args()

    session = sluice.Session(arguments.folder / "model.onnx")
    tokenizer = Tokenizer.from_file(str(arguments.folder / "tokenizer.json"))
    prompt = tokenizer.encode(CHAT.format(arguments.question)).ids
    end = tokenizer.token_to_id(END_OF_TURN)
    stream = DecodeStream(skip_special_tokens=True)  # A character may take several tokens.
    config = json.loads((arguments.folder / "genai_config.json").read_bytes())
    tokens = generate(session, config["model"]["decoder"]["head_size"], prompt, arguments.tokens)
    for token in takewhile(lambda token: token != end, tokens):
        print(stream.step(tokenizer, token) or "", end="", flush=True)
    print()


if __name__ == "__main__":
    main()
