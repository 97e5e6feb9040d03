import gzip
import io
import shlex
import tarfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from support import hybrid_mt

from hybrid_mt import HybridMTError, Workspace
from hybrid_mt.pipeline.datasets import download


@pytest.fixture
def site():
    """A local server for `site.files`, which breaks off the paths in `site.cut_short`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            if self.path not in server.files:
                self.send_error(404)
                return
            data = server.files[self.path]
            self.send_response(200)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data[:5] if self.path in server.cut_short else data)

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.files, server.cut_short, server.url = {}, set(), f"http://127.0.0.1:{server.server_port}"
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()


def archive(members):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as files:
        for name, text in members.items():
            info = tarfile.TarInfo(name)
            info.size = len(text.encode())
            files.addfile(info, io.BytesIO(text.encode()))
    return data.getvalue()


def test_the_captions_are_split_and_a_broken_download_leaves_nothing(site, tmp_path):
    for code in ("de", "cs"):
        for part in ("train", "val", "test_2016_flickr"):
            site.files[f"/{part}.{code}.gz"] = gzip.compress(b"one\ntwo\nthree\nfour\n")
    site.cut_short.add("/train.de.gz")
    with pytest.raises(HybridMTError, match=r"train\.de\.gz could not be downloaded"):
        download("multi30k", tmp_path, site.url)
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    site.cut_short.clear()
    download("multi30k", tmp_path, site.url)
    found = [(tmp_path / name).read_text().split() for name in ("mono.de", "mono.cs", "test.cs")]
    assert found == [["one", "three"], ["two", "four"], ["one", "two", "three", "four"]]


def test_the_papers_data_comes_with_a_working_init_command(site, tmp_path):
    dev = {f"dev/newstest{y}.{c}": "a\u2028b\n" for y in (2009, 2013) for c in ("de", "cs")}
    segment = '<doc>\n<seg id="1">A &amp; B</seg>\n</doc>\n'
    test = {f"sgm/newstest2019-decs-{side}.sgm": segment for side in ("src.de", "ref.cs")}
    site.files = {
        "/wmt19/translation-task/dev.tgz": archive(dev),
        "/wmt19/translation-task/test.tgz": archive(test),
    }
    for code in ("de", "cs"):
        for year in range(2007, 2019):
            site.files[f"/news-crawl/{code}/news.{year}.{code}.shuffled.deduped.gz"] = (
                gzip.compress(f"{year} {code}\n".encode() * 30)
            )
    command = hybrid_mt(
        "download", "wmt19", "my [data]", "--base-url", site.url, cwd=tmp_path
    ).stdout
    hybrid_mt(*shlex.split(command)[1:], cwd=tmp_path)
    inputs = Workspace(tmp_path).inputs
    assert len(inputs.mono("cs")) == 12
    assert {name: inputs.lines(files)["cs"] for name, files in inputs.test_sets().items()} == {
        "newstest2013": ["a\u2028b"],
        "newstest2019": ["A & B"],
    }
