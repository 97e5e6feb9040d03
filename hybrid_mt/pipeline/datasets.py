"""Downloading the paper's corpora and the captions. A file is there whole or not at all."""

import tarfile
from collections.abc import Iterable
from html import unescape
from pathlib import Path
from re import findall

import pooch

from hybrid_mt.runtime.errors import HybridMTError, unknown
from hybrid_mt.runtime.files import atomic, write_text
from hybrid_mt.runtime.progress import note
from hybrid_mt.text.reading import read_lines

_ADDRESSES = {
    "multi30k": "https://raw.githubusercontent.com/multi30k/dataset/master/data/task1/raw",
    "wmt19": "https://data.statmt.org",
}
_LANGUAGES = "de", "cs"
_YEARS = range(2007, 2019)
_NEWSTEST_SETS = {
    "wmt19/translation-task/dev.tgz": {
        f"newstest{year}.{code}": f"dev/newstest{year}.{code}"
        for year in (2009, 2013)
        for code in _LANGUAGES
    },
    "wmt19/translation-task/test.tgz": {
        "newstest2019.de": "sgm/newstest2019-decs-src.de.sgm",
        "newstest2019.cs": "sgm/newstest2019-decs-ref.cs.sgm",
    },
}


def download(
    name: str, folder: Path, address: str | None = None, years: Iterable[int] = ()
) -> list[str]:
    """Returns the arguments of `init` for the files. `address` replaces the data's own site."""
    if name not in _ADDRESSES:
        raise unknown("data set", name, _ADDRESSES)
    address = (address or _ADDRESSES[name]).rstrip("/")
    if name == "multi30k":
        return _multi30k(address, folder)
    return _wmt19(address, folder, list(years) or _YEARS)


def _multi30k(address: str, folder: Path) -> list[str]:
    """German gets the odd lines of the training set and Czech the even ones: no translations."""
    for side, code in enumerate(_LANGUAGES):
        for part, original in (("mono", "train"), ("dev", "val"), ("test", "test_2016_flickr")):
            lines = list(read_lines(_fetch(f"{address}/{original}.{code}.gz", folder / "archives")))
            _write_lines(folder / f"{part}.{code}", lines[side::2] if part == "mono" else lines)
    return _init_arguments(folder, mono="mono.{}", dev="dev.{}", test="test.{}")


def _wmt19(address: str, folder: Path, years: Iterable[int]) -> list[str]:
    for archive, members in _NEWSTEST_SETS.items():
        path = _fetch(f"{address}/{archive}", folder / "archives")
        for name, member in members.items():
            text = _member(path, member)
            if member.endswith(".sgm"):
                _write_lines(folder / name, map(unescape, findall(r"<seg[^>]*>(.*)</seg>", text)))
            else:
                write_text(folder / name, text)
    for year in years:
        for code in _LANGUAGES:
            _fetch(f"{address}/news-crawl/{code}/news.{year}.{code}.shuffled.deduped.gz", folder)
    arguments = _init_arguments(folder, mono="news.*.{}.*.gz", dev="newstest2009.{}")
    for name in ("newstest2013", "newstest2019"):
        for code in _LANGUAGES:
            arguments += ["--set", f"data.tests.{name}.{code}={folder / f'{name}.{code}'}"]
    return [*arguments, "--recipe", "wmt19"]


def _init_arguments(folder: Path, **patterns: str) -> list[str]:
    arguments = list(_LANGUAGES)
    for part, pattern in patterns.items():
        arguments += [f"--{part}", *(str(folder / pattern.format(code)) for code in _LANGUAGES)]
    return arguments


def _fetch(url: str, folder: Path) -> Path:
    path = folder / url.rpartition("/")[2]
    if not path.exists():
        note(f"downloading {url}")
        folder.mkdir(parents=True, exist_ok=True)
        try:
            with atomic(path) as temporary:
                pooch.HTTPDownloader(chunk_size=1 << 20, timeout=60)(url, str(temporary), None)
        except OSError as error:
            raise HybridMTError(f"{url} could not be downloaded: {error}.") from None
    return path


def _member(archive: Path, name: str) -> str:
    try:
        with tarfile.open(archive) as files:
            if file := files.extractfile(name):
                return file.read().decode("utf-8-sig")
    except (KeyError, tarfile.TarError, EOFError):
        pass
    raise HybridMTError(f"{archive} does not hold {name}; delete it to download it again.")


def _write_lines(path: Path, lines: Iterable[str]) -> None:
    write_text(path, "".join(f"{line}\n" for line in lines))
