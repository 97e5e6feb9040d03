"""Runs fairseq's generator on one of our networks, recast as fairseq's own Transformer.

It reads job.json and weights.npz, and prints each translation as subword ids.
"""

import json
from argparse import Namespace
from pathlib import Path

import numpy as np
import torch
from fairseq.data import Dictionary
from fairseq.data.data_utils import collate_tokens
from fairseq.models.transformer import TransformerModel
from fairseq.sequence_generator import SequenceGenerator

NAMES = {
    "attention": "self_attn",
    "source_attention": "encoder_attn",
    "attention_norm": "self_attn_layer_norm",
    "source_norm": "encoder_attn_layer_norm",
    "feed_forward_norm": "final_layer_norm",
    "query": "q_proj",
    "output": "out_proj",
}
DEVICE, BATCH = ("cuda", 1024) if torch.cuda.is_available() else ("cpu", 64)

job = json.loads(Path("job.json").read_text())
weights = {name: torch.from_numpy(value) for name, value in np.load("weights.npz").items()}
model, words = job["model"], len(weights["output_bias"])
dictionary = Dictionary()
dictionary.symbols = list(map(str, range(words)))
dictionary.pad_index, dictionary.unk_index, dictionary.bos_index, dictionary.eos_index = range(4)
options = {"activation_fn": "gelu", "layernorm_embedding": True, "no_scale_embedding": True}
state = {
    "decoder.output_projection.weight": weights["words.weight"],
    "decoder.output_projection.bias": weights["output_bias"],
}
for language, side in enumerate(["encoder", "decoder"]):
    options |= {
        f"{side}_embed_dim": model["width"],
        f"{side}_ffn_embed_dim": model["feed_forward"],
        f"{side}_attention_heads": model["heads"],
        f"{side}_layers": model[f"{side}_layers"],
        f"{side}_normalize_before": True,
        f"{side}_learned_pos": True,
    }
    positions = weights["positions.weight"] + weights["languages.weight"][language]
    state[f"{side}.embed_positions.weight"] = torch.cat([positions[:1], positions])
    state[f"{side}.embed_tokens.weight"] = weights["words.weight"]
    for part in ("weight", "bias"):
        state[f"{side}.layernorm_embedding.{part}"] = weights[f"embedding_norm.{part}"]
        state[f"{side}.layer_norm.{part}"] = weights[f"{side}_norm.{part}"]
for name, value in weights.items():
    if name.startswith(("encoder.", "decoder.")):
        side, *rest = name.split(".")
        theirs = ".".join([side, "layers", *(NAMES.get(word, word) for word in rest)])
        theirs = theirs.replace("feed_forward.0", "fc1").replace("feed_forward.2", "fc2")
        halves = value.chunk(2) if "key_value" in name else [value]
        for projection, half in zip(("k_proj", "v_proj"), halves, strict=False):
            state[theirs.replace("key_value", projection)] = half

limits = dict.fromkeys(["max_source_positions", "max_target_positions"], model["positions"])
task = Namespace(source_dictionary=dictionary, target_dictionary=dictionary)
network = TransformerModel.build_model(Namespace(**options, **limits), task)
network.decoder.output_projection = torch.nn.Linear(model["width"], words)
missing = torch.nn.Module.load_state_dict(network, state, strict=False).missing_keys
assert all(name.endswith("version") for name in missing), missing
network.make_generation_fast_(beamable_mm_beam_size=job["beam"], need_attn=False)
if DEVICE == "cuda":
    network.half().cuda()
generator = SequenceGenerator([network], dictionary, job["beam"], max_len_a=2, max_len_b=8)

rows = sorted(range(len(job["sources"])), key=lambda row: len(job["sources"][row]))
found = {}
for start in range(0, len(rows), BATCH):
    batch = [torch.tensor([*job["sources"][row], 3]) for row in rows[start : start + BATCH]]
    inputs = {
        "src_tokens": collate_tokens(batch, 0).to(DEVICE),
        "src_lengths": torch.tensor(list(map(len, batch)), device=DEVICE),
    }
    results = generator.generate([network], {"net_input": inputs}, bos_token=2)
    found |= {
        row: best[0]["tokens"][:-1].tolist()
        for row, best in zip(rows[start:], results, strict=False)
    }
print(json.dumps([found[row] for row in sorted(found)]))
