import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.corpus import public

NAME, CONTENT = "snips/test.w-intent.iob", b"to Oslo\tO B-city go\n"


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The one file on a server that stands in for the repository."""
    path = tmp_path / "served" / NAME
    path.parent.mkdir(parents=True)
    path.write_bytes(CONTENT)
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path / "served")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setattr(public, "BASE_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setitem(public.SHA256, NAME, hashlib.sha256(CONTENT).hexdigest())
        monkeypatch.delenv(public.MIRROR_VARIABLE, raising=False)
        yield path
        server.shutdown()


def test_a_file_is_downloaded_once(served, tmp_path):
    assert public.fetch(NAME, tmp_path / "here").read_bytes() == CONTENT
    served.unlink()
    assert public.fetch(NAME, tmp_path / "here").read_bytes() == CONTENT


def test_an_altered_download_is_not_kept(served, tmp_path):
    served.write_text("other")

    with pytest.raises(InputError, match="sha256"):
        public.fetch(NAME, tmp_path / "here")

    assert not list((tmp_path / "here").rglob("*.iob"))


def test_a_failed_download_points_at_the_mirror(served, tmp_path):
    served.unlink()

    with pytest.raises(InputError, match="set VIRAAL_DATA_MIRROR"):
        public.fetch(NAME, tmp_path / "here")


def test_a_mirror_is_used_and_checked(served, tmp_path, monkeypatch):
    monkeypatch.setenv(public.MIRROR_VARIABLE, str(served.parents[1]))
    assert public.fetch(NAME, tmp_path / "here") == served

    served.write_text("other")
    with pytest.raises(InputError, match="sha256"):
        public.fetch(NAME, tmp_path / "here")


def test_the_hashes_are_those_of_the_published_files(shared_data, tmp_path, monkeypatch):
    monkeypatch.setenv(public.MIRROR_VARIABLE, str(shared_data))

    assert all(public.fetch(name, tmp_path) == shared_data / name for name in public.SHA256)
    assert public.BASE_URL.split("/")[5] in (shared_data / "MANIFEST.tsv").read_text()
