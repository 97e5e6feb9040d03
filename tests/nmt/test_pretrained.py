import numpy as np
import pytest
import torch
import transformers

from hybrid_mt import HybridMTError, Translator, Workspace
from hybrid_mt.nmt.file_names import MODEL_FILE
from hybrid_mt.nmt.pretrained import Encoder
from hybrid_mt.nmt.settings import ModelSettings
from hybrid_mt.nmt.storage import load_network
from hybrid_mt.pipeline import commands
from hybrid_mt.pipeline.stages.nmt import Request
from hybrid_mt.text.reading import read_lines
from hybrid_mt.text.tokens import tokenize

LETTERS = "abcdefghijklmnopqrstuvwxyz.,"
VOCABULARY = ["[UNK]", "[PAD]", "[CLS]", "[SEP]", "[MASK]", *LETTERS, *(f"##{x}" for x in LETTERS)]


def save_random_encoder(folder, kind="bert"):
    sizes = {"hidden_size": 16, "num_attention_heads": 2, "intermediate_size": 24}
    config = transformers.AutoConfig.for_model(
        kind,
        vocab_size=len(VOCABULARY),
        num_hidden_layers=3,
        pad_token_id=1,
        initializer_range=0.3,
        max_position_embeddings=40,
        **sizes,
    )
    torch.manual_seed(0)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY))
    transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", ["bert", "xlm-roberta"])
def test_our_network_computes_what_the_encoders_lowest_layers_do(tmp_path, kind):
    name = save_random_encoder(tmp_path, kind)
    pieces = ["<pad>", "<unk>", "<s>", "</s>", "<mask>", "▁a", "b", "▁c"]
    network = Encoder(name, 2).network(pieces, ModelSettings()).eval()
    assert len(network.words.weight) == len(pieces)
    ours = network.encode(torch.tensor([[5, 6, 7, 3]]), torch.tensor([1]))
    ids = torch.tensor([[VOCABULARY.index(x) for x in ("a", "##b", "c", "[SEP]")]])
    positions = torch.arange(4)[None] + (1 if kind == "bert" else 3)
    theirs = transformers.AutoModel.from_pretrained(name)(
        ids, position_ids=positions, output_hidden_states=True
    )
    assert torch.allclose(ours, theirs.hidden_states[2], atol=1e-3)


def test_an_encoder_in_a_folder_serves_the_lexicon_and_the_network(copy):
    save_random_encoder(copy / "encoder")
    workspace = Workspace(copy, ["pretrained.encoder=encoder", "pretrained.layers=2"])
    commands.nmt(workspace, Request("iter0"))
    assert (copy / "stages/encode.cs/current").exists()
    settings = load_network(workspace.finished_systems()["nmt+iter0"] / MODEL_FILE).settings
    assert (settings.width, settings.encoder_layers) == (16, 2)
    assert Translator(copy, to="cs", system="nmt+iter0").translate("Der Mann liest.")


def test_a_folder_that_is_no_encoder_is_named_before_any_work(copy):
    with pytest.raises(HybridMTError, match="cannot be loaded"):
        commands.run(Workspace(copy, ["pretrained.encoder=data"]))
    assert not (copy / "stages/encode.de").exists()


@pytest.mark.slow
def test_xlm_r_finds_translations(sample):
    encoder = Encoder("FacebookAI/xlm-roberta-base")
    german, czech = (
        encoder.word_vectors(tokenize(read_lines(path), "xx").by_frequency(), 200)
        for path in sample["dev"]
    )
    pairs = {"Buch": "knihu", "Wasser": "vodu", "Brot": "chléb", "weil": "protože", "Park": "parku"}
    cosines = german.vectors[list(map(german.words.index, pairs))] @ czech.vectors.T
    assert np.mean(np.array(czech.words)[cosines.argmax(axis=1)] == list(pairs.values())) >= 0.8
