"""The stages that draw on a pretrained encoder. Only building them imports torch."""

from functools import partial
from pathlib import Path

from hybrid_mt.pipeline.stage import Stage
from hybrid_mt.pipeline.stages.text import SUBWORDS_FILE, Text, subwords
from hybrid_mt.pipeline.workspace import Workspace
from hybrid_mt.text.subwords import Subwords


def encoder_vectors(workspace: Workspace, text: Text, suffix: str) -> Stage:
    words = workspace.settings.cooccurrence.words

    def build(folder: Path) -> None:
        from hybrid_mt.nmt.hardware import use_threads
        from hybrid_mt.nmt.pretrained import Encoder

        use_threads(workspace.settings.threads)
        Encoder(_location(workspace)).word_vectors(text.corpus(), words).save(folder)

    depends_on = {"encoder": _identity(workspace), "files": text.part, "words": words}
    home = workspace.stages / f"encode{suffix}.{text.language}"
    return Stage(home, depends_on, (text.stage,), build, partial(_check, workspace))


def encoder_network(workspace: Workspace, home: Path) -> Stage:
    """What masked-LM training would otherwise make."""
    settings, pieces = workspace.settings, subwords(workspace)

    def build(folder: Path) -> None:
        import torch

        from hybrid_mt.nmt.file_names import MODEL_FILE
        from hybrid_mt.nmt.pretrained import Encoder
        from hybrid_mt.nmt.storage import save_network

        encoder = Encoder(_location(workspace), settings.pretrained.layers)
        torch.manual_seed(settings.seed)
        network = encoder.network(Subwords(pieces.folder / SUBWORDS_FILE).pieces(), settings.model)
        save_network(network, folder / MODEL_FILE)

    depends_on = {
        "encoder": _identity(workspace),
        "layers": settings.pretrained.layers,
        "model": settings.model,
        "seed": settings.seed,
    }
    return Stage(home, depends_on, (pieces,), build, partial(_check, workspace))


def _location(workspace: Workspace) -> str:
    return str(workspace.inputs.encoder_folder() or workspace.settings.pretrained.encoder)


def _identity(workspace: Workspace) -> list[str]:
    files = map(str, workspace.inputs.encoder_files())
    return workspace.inputs.digests(*files) or [workspace.settings.pretrained.encoder]


def _check(workspace: Workspace) -> None:
    from hybrid_mt.nmt.pretrained import check_encoder

    check_encoder(_location(workspace))
