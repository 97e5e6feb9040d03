"""All settings of a workspace, put together from each layer's own."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field

from hybrid_mt.align.settings import AlignSettings
from hybrid_mt.lexicon.settings import (
    CooccurrenceSettings,
    EmbeddingSettings,
    LexiconSettings,
    MappingSettings,
)
from hybrid_mt.nmt.settings import (
    EncoderSettings,
    ModelSettings,
    NMTSettings,
    PretrainSettings,
    SearchSettings,
)
from hybrid_mt.pbt.settings import (
    DecodeSettings,
    ExtractSettings,
    LMSettings,
    MosesSettings,
    PBTSettings,
    TuningSettings,
)
from hybrid_mt.runtime.settings import setting, table
from hybrid_mt.runtime.workers import DEFAULT_MEMORY, Workers
from hybrid_mt.text.settings import CompoundSettings, PrepareSettings, SubwordSettings

# The stages that may train on only some of a language's files.
Use = Literal["lexicon", "lm", "pbt", "pretrain", "nmt"]
Files = dict[str, str | list[str]]


@dataclass(frozen=True)
class DataSettings:
    mono: Files = table("Each language's text: a file, a glob, or a list of them.")
    parallel: Files = table("Real parallel text to train on as well, if there is any.")
    seed_dictionary: str = setting("", "Words or phrases with translations, to train on as well.")
    dev: Files = table("Parallel text for tuning and for choosing among systems.")
    test: Files = table("Parallel text for reporting.")
    tests: dict[str, Files] = table("More test sets, by name.")
    vectors: Files = table("Word vectors (`.vec` or `.bin`) to use instead of training any.")
    dictionary: str = setting("", "Word pairs, first language first, to score the lexicon against.")
    encodings: dict[str, str] = table(
        "Of the files that are not UTF-8, by their names; `*` is all."
    )


@dataclass(frozen=True)
class CurriculumSettings:
    start: Literal["scratch", "pretrain"] = setting("scratch", "Where `nmt` starts from.")
    start_with_pbt: Literal["scratch", "pretrain", "nmt"] = setting(
        "scratch", "Where `nmt --with-pbt` starts from."
    )
    run_with_pbt: str = setting(
        "best", "The iteration whose data `run` trains on: `iter1`, say, or the `best` on dev."
    )
    fine_tuning_updates: int = setting(
        0, "Replaces `nmt.updates` when starting from another system, unless it is 0.", ge=0
    )
    denoising: Literal["once", "always", "never"] = setting(
        "once", "Without phrase-based data; `once` is unless the starting system has had it."
    )
    bitext_directions: Literal["both", "forward"] = setting(
        "both", "`forward` uses only phrase-based data from the first language to the second."
    )
    split_compounds: Literal["always", "with-pbt"] = setting(
        "always", "`with-pbt` keeps compounds whole until phrase-based data comes in."
    )


@dataclass(frozen=True)
class FairseqSettings:
    python: str = setting("", "An interpreter with fairseq. If empty: `FAIRSEQ_PYTHON`, or Docker.")


@dataclass(frozen=True)
class DockerSettings:
    image: str = setting("hybrid-mt", "The image with Moses in `/opt/moses`, and fairseq.")


class Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    languages: tuple[
        Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")],
        Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")],
    ] = Field(description="The two language codes.")
    seed: int = Field(1, ge=0, lt=2**31, description="Seeds every random choice.")
    threads: int = Field(0, ge=0, description="Cores to use; 0 for all.")
    memory: float = Field(
        DEFAULT_MEMORY, gt=0, description="GB of working data for language models and extraction."
    )
    scheduler: str = Field("", description="The address of a Dask scheduler to run shards on.")
    data: DataSettings = DataSettings()
    corpora: dict[Use, dict[str, list[str]]] = Field(
        {}, description="For a stage and a language, patterns for the names of the files to use."
    )
    prepare: PrepareSettings = PrepareSettings()
    compounds: CompoundSettings = CompoundSettings()
    subwords: SubwordSettings = SubwordSettings()
    lexicon: LexiconSettings = LexiconSettings()
    cooccurrence: CooccurrenceSettings = CooccurrenceSettings()
    embeddings: EmbeddingSettings = EmbeddingSettings()
    mapping: MappingSettings = MappingSettings()
    lm: LMSettings = LMSettings()
    align: AlignSettings = AlignSettings()
    extract: ExtractSettings = ExtractSettings()
    decode: DecodeSettings = DecodeSettings()
    tuning: TuningSettings = TuningSettings()
    pbt: PBTSettings = PBTSettings()
    moses: MosesSettings = MosesSettings()
    model: ModelSettings = ModelSettings()
    pretrain: PretrainSettings = PretrainSettings()
    pretrained: EncoderSettings = EncoderSettings()
    nmt: NMTSettings = NMTSettings()
    curriculum: CurriculumSettings = CurriculumSettings()
    search: SearchSettings = SearchSettings()
    fairseq: FairseqSettings = FairseqSettings()
    docker: DockerSettings = DockerSettings()

    @property
    def directions(self) -> list[tuple[str, str]]:
        first, second = self.languages
        return [(first, second), (second, first)]

    @property
    def workers(self) -> Workers:
        return Workers(self.threads, self.memory, self.scheduler)

    def other_language(self, language: str) -> str:
        return dict(self.directions)[language]
