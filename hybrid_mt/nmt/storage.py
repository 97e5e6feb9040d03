"""Networks on disk, as safetensors."""

import json
from dataclasses import asdict
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save_file
from torch import Tensor

from hybrid_mt.nmt.model import Transformer
from hybrid_mt.nmt.settings import ModelSettings
from hybrid_mt.runtime.errors import HybridMTError
from hybrid_mt.runtime.files import FORMAT_VERSION, atomic, check_format


def save_tensors(tensors: dict[str, Tensor], path: Path, **facts: object) -> None:
    header = {"hybrid-mt": json.dumps({"format": FORMAT_VERSION, **facts})}
    with atomic(path) as temporary:
        try:
            save_file(tensors, temporary, header)
        except SafetensorError as error:  # as for a full disk
            raise HybridMTError(f"{path} cannot be written: {error}.") from None


def save_network(network: Transformer, path: Path) -> None:
    save_tensors(network.state_dict(), path, settings=asdict(network.settings))


def load_network(path: Path) -> Transformer:
    with safe_open(path, "pt") as file:
        facts = json.loads(file.metadata()["hybrid-mt"])
    check_format(facts["format"], path)
    weights = load_file(path)
    with torch.random.fork_rng(devices=[]):
        network = Transformer(ModelSettings(**facts["settings"]), len(weights["output_bias"]))
    network.load_state_dict(weights)
    return network
