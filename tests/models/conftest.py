import hashlib
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants


class _Files(BaseHTTPRequestHandler):
    def do_HEAD(self):
        mirror = self.server
        mirror.asked.append(self.path)
        name, _, file = self.path[1:].partition("/resolve/main/")
        path = mirror.root / name / file
        status = mirror.failing.get(file, 200 if file and path.is_file() else 404)
        content = path.read_bytes() if status == 200 else b""
        self.send_response(status)
        self.send_header("Content-Length", str(len(content)))
        if content:
            self.send_header("ETag", f'"{hashlib.sha256(content).hexdigest()}"')
            self.send_header("X-Repo-Commit", "a" * 40)
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


class Mirror(ThreadingHTTPServer):
    """Serves models' files as Hugging Face does, and no list of them."""

    def __init__(self, root):
        super().__init__(("127.0.0.1", 0), _Files)
        self.root, self.asked, self.failing = root, [], {}
        self.url = f"http://127.0.0.1:{self.server_port}"

    def publish(self, name, folder):
        return shutil.copytree(folder, self.root / name)


@pytest.fixture
def mirror(tmp_path, monkeypatch):
    """In place of Hugging Face, with an empty model cache."""
    with Mirror(tmp_path / "mirror") as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, server.url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", server.url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()
