"""The stages whose peers are Moses' tools."""

import shutil
import time
from dataclasses import replace

import numpy as np
from timing import OURS, Timed, home_of, quoted, report

from hybrid_mt.align.links import Bitext, write_links
from hybrid_mt.pbt.embedded.decoder import Decoder
from hybrid_mt.pbt.embedded.mert import optimize
from hybrid_mt.pbt.moses_ini import LM, TABLE, MosesIni
from hybrid_mt.pbt.pool import Pool
from hybrid_mt.pbt.settings import DecodeSettings, PBTSettings, TuningSettings
from hybrid_mt.text.codec import Codec
from hybrid_mt.text.corpus import Corpus
from hybrid_mt.text.reading import read_blocks

MOSES = home_of("MOSES_HOME")
SCORED = 500  # sentences
ROUNDING = 1e-4  # Moses2 writes six digits
POP_LIMITS = [round(25 * 2 ** (step / 2)) for step in range(13)]


def startup(bench):
    to, line = bench.workspace.settings.languages[1], bench.folder / "line"
    line.write_text(
        bench.workspace.inputs.lines(bench.workspace.settings.data.dev)[
            bench.workspace.settings.languages[0]
        ][0],
        "utf-8",
    )
    translate = ["translate", "--to", to, "--system", "iter2", "-w", bench.workspace.folder, line]
    for name, arguments in (("`--help`", ["--help"]), ("`translate`, one line", translate)):
        report(name, bench.ours(arguments))


def prepare(bench):
    """Ours also filters by language, splits sentences, removes repeats and learns subwords."""
    ours, theirs = bench.ours(lambda: ["prepare", *bench.clone()]), None
    if MOSES:
        lines = []
        for code in bench.workspace.settings.languages:
            with (bench.folder / code).open("wb") as file:
                for path in bench.workspace.inputs.mono(code):
                    file.writelines(block.data for block in read_blocks(path))
            scripts = quoted(MOSES / "scripts")
            lines.append(
                f"{scripts}/tokenizer/normalize-punctuation.perl -l {code} < {code} | "
                f"{scripts}/tokenizer/tokenizer.perl -q -l {code} > {code}.tok && "
                f"{scripts}/recaser/train-truecaser.perl --model {code}.model "
                f"--corpus {code}.tok && "
                f"{scripts}/recaser/truecase.perl --model {code}.model < {code}.tok > {code}.true"
            )
        # The scripts are serial, so a second thread takes the second language.
        both = "{} & {}; wait $!" if bench.threads > 1 else "{}; {}"
        theirs = bench.peer(both.format(*lines))
    report("`prepare`", ours, "Perl scripts", theirs)


def lexicon(bench):
    report("`lexicon`", bench.ours(lambda: ["lexicon", *bench.clone("prepare.*", "select.*")]))


def lm(bench):
    language = bench.workspace.settings.languages[0]
    Corpus.load(bench.stage(f"prepare.{language}") / "corpus").write_file(bench.folder / "text")
    ours = bench.ours(["lm", "text", "--output", "ours.arpa.gz", "--threads", bench.threads])
    theirs = MOSES and bench.peer(
        f"{quoted(MOSES / 'bin/lmplz')} -o 5 -S 2G -T . --discount_fallback < text > arpa; "
        f"{quoted(MOSES / 'bin/build_binary')} arpa binary"
    )
    report("`lm`", ours, "`lmplz`, `build_binary`", theirs)


def extract(bench):
    bitext = Bitext.load(
        bench.stage("aligned.iter0.{}-{}".format(*bench.workspace.settings.languages))
    )
    bitext.source.write_file(bench.folder / "text.f")
    bitext.target.write_file(bench.folder / "text.e")
    with (bench.folder / "aligned.links").open("wb") as file:
        write_links(bitext.links, file)
    files = "text.f", "text.e", "aligned.links"
    ours = bench.ours(["extract", *files, "--threads", bench.threads], bench.folder / "table")
    theirs = MOSES and bench.peer(
        f"LC_ALL=C {quoted(MOSES / 'scripts/training/train-model.perl')} --root-dir $PWD "
        "--model-dir $PWD --temp-dir $PWD --external-bin-dir $PWD --do-steps 4-6 "
        "--corpus $PWD/text --f f --e e "
        "--alignment-file $PWD/aligned --alignment links --max-phrase-length 5 "
        f"--cores {bench.threads} --sort-buffer-size 1G --score-options=--GoodTuring"
    )
    report("`extract`", ours, "`train-model.perl`", theirs)


def mert(bench):
    """It has no command of its own: from the same n-best lists to weights, with 20 restarts."""
    ini, settings = _last_model(bench), bench.workspace.settings
    source, references = (
        Codec.load(code, bench.stage(f"prepare.{code}")).encode(lines)
        for code, lines in bench.workspace.inputs.lines(settings.data.dev).items()
    )
    found = Decoder(ini, PBTSettings.beam, mapped=True).decode(source, TuningSettings.n_best)
    start = np.full(len(ini.weights), 0.2)
    for restarts in (0, TuningSettings.restarts):  # the first loads the compiled code
        began = time.perf_counter()
        optimize(Pool.of(found, references), start, restarts, 1, bench.threads)
    ours, theirs = Timed(time.perf_counter() - began), None
    if MOSES:
        references.write_file(bench.folder / "references")
        with (bench.folder / "n-best").open("wb") as file:
            found.write_n_best(ini, file)
        rows = (" ".join([x] * len(start)) + "\n" for x in ("0.2", "0", "1"))
        (bench.folder / "start").write_text("".join(rows))
        data = "--sctype BLEU --ffile features --scfile statistics"
        theirs = bench.peer(
            f"{quoted(MOSES / 'bin/extractor')} {data} --nbest n-best --reference references; "
            f"{quoted(MOSES / 'bin/mert')} {data} --ifile start -d {len(start)} -n {restarts} -r 1 "
            f"--threads {bench.threads}"
        )
    report("MERT", ours, "`extractor`, `mert`", theirs)


def decode(bench):
    """Both load binary models. Moses2 gets the cheapest limit that reaches our mean score."""
    ini, language = _last_model(bench), bench.workspace.settings.languages[0]
    data = bench.workspace.settings.data  # text that the model was not trained on
    lines = [
        x for its in (data.dev, data.test) for x in bench.workspace.inputs.lines(its)[language]
    ]
    text = Codec.load(language, bench.stage(f"prepare.{language}")).encode(lines)
    text.slice(0, 1).write_file(bench.folder / "line")
    text.write_file(bench.folder / "input")
    text.sample(SCORED, 0).write_file(bench.folder / "sample")
    has_peer = MOSES and (MOSES / "bin/moses2").exists()
    if has_peer:
        _binarize(bench, ini)
    scores = {}

    def moses2(limit, file, *more):
        search = "-search-algorithm", 1, "-cube-pruning-pop-limit", limit, "-threads", bench.threads
        return [MOSES / "bin/moses2", "-f", "moses2.ini", *search, "-i", file, *more]

    def score_at(limit):
        if limit not in scores:
            bench.once(moses2(limit, "sample", "-n-best-list", "n-best", 1))
            lines = (bench.folder / "n-best").read_text("utf-8").splitlines()
            rows = (line.split("|||") for line in reversed(lines))  # it writes one too many
            scores[limit] = np.mean(list({row[0]: float(row[3]) for row in rows}.values()))
        return scores[limit]

    def ours(beam, threads, file):
        flags = "--beam", beam, "--threads", threads
        warm = replace(bench, first_run=False)  # `startup` shows what compiling the decoder takes
        return warm.ours(["decode", "--cache", "-f", ini.path, *flags, file])

    def without(loading, whole):
        return Timed(whole.seconds - loading.seconds, stopped=whole.stopped)

    bench.once([*OURS, "decode", "--cache", "-f", ini.path, "line"])
    loading = ours(1, 1, "line")
    for beam in (PBTSettings.beam, DecodeSettings.beam):
        score = Decoder(ini, beam, mapped=True).decode(text.sample(SCORED, 0)).scores.mean()
        whole, name = ours(beam, bench.threads, "input"), f"`decode`, beam {beam}: {score:.3f}"
        if has_peer:
            limit = next((x for x in POP_LIMITS if score_at(x) >= score - ROUNDING), POP_LIMITS[-1])
            theirs, their_loading = (bench.peer(moses2(limit, x)) for x in ("input", "line"))
            report(name, whole, f"Moses2, {limit}: {scores[limit]:.3f}", theirs)
            report("loading aside", without(loading, whole), "", without(their_loading, theirs))
        else:
            report(name, whole)
        if bench.threads > 1:
            alone = without(loading, ours(beam, 1, "input"))
            report("loading aside", without(loading, whole), "itself on one thread", alone)
    if has_peer:
        print(f"\nMoses2 scores {score_at(400):.3f} at 400.\n")


def pbt(bench):
    def arguments(engine="embedded"):
        finished = bench.clone("prepare.*", "select.*", "lexicon", "verbatim", "wbw")
        return ["pbt", "--iterations", 2, "--engine", engine, *finished]

    ours = bench.ours(arguments)
    report("`pbt`", ours, "`--engine moses`", MOSES and bench.peer([*OURS, *arguments("moses")]))


def _last_model(bench):
    direction = "-".join(bench.workspace.settings.languages)
    return MosesIni.read(bench.stage("iter2") / direction / "moses.ini")


def _binarize(bench, ini):
    files = {x.kind: ini.file_of(x) for x in ini.features if x.kind in (TABLE, LM)}
    shutil.copy(files[TABLE], bench.folder / "table.gz")
    bench.once([MOSES / "bin/build_binary", files[LM], "binary"])
    table = "--input-pt", "table.gz", "--output-dir", "probing", "--num-scores", 4, "--log-prob"
    bench.once([MOSES / "bin/CreateProbingPT", *table])
    lines = ini.with_paths(lambda file: "binary" if file == files[LM] else "probing").lines
    (bench.folder / "moses2.ini").write_text("\n".join(lines).replace(TABLE, "ProbingPT") + "\n")
