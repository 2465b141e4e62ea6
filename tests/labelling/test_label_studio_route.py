"""Where texts and the token go, with small servers of our own on loopback."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from viraal_pipeline.basics.errors import InputError
from viraal_pipeline.labelling.exchange.label_studio_api import LabelStudio


@pytest.fixture
def listen():
    """Starts a server, and gives its url and the Authorization of each request that it gets."""
    servers = []

    def start(redirect_to=None, tls=None, host="127.0.0.1"):
        heard = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                heard.append(self.headers["Authorization"])
                self.send_response(307 if redirect_to else 200)
                self.send_header("Location", redirect_to)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", "2")
                self.end_headers()
                self.wfile.write(b"{}")

        servers.append(server := HTTPServer(("127.0.0.1", 0), Handler))
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        return f"http{'s' if tls else ''}://{host}:{server.server_port}", heard

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def send(url, **credentials):
    server = LabelStudio({"url": url, "token": "secret", **credentials})
    server.add_tasks({"id": 1}, [{"data": {"text": "private"}}])


@pytest.fixture(autouse=True)
def plain_environment(monkeypatch):
    for name in ("no_proxy", "NO_PROXY", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE"):
        monkeypatch.delenv(name, raising=False)


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
@pytest.mark.parametrize("variable", ["http_proxy", "HTTP_PROXY", "all_proxy"])
def test_the_environments_proxy_and_netrc_are_not_used(
    listen, monkeypatch, tmp_path, host, variable
):
    (url, heard), (proxy, overheard) = listen(host=host), listen()
    (tmp_path / "netrc").write_text("default login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv(variable, proxy)

    send(url)

    assert (heard, overheard) == (["Token secret"], [])


def test_a_proxy_named_in_the_credentials_is_used(listen):
    (url, heard), (proxy, overheard) = listen(), listen()

    send(url, proxy=proxy)

    assert (heard, overheard) == ([], ["Token secret"])


def test_a_redirect_is_named_and_not_followed(listen):
    elsewhere, overheard = listen()

    with pytest.raises(InputError, match="HTTP 307, a redirect"):
        send(listen(redirect_to=elsewhere)[0])

    assert overheard == []


def test_a_companys_certificate_is_trusted_once_its_file_is_named(listen, monkeypatch, tmp_path):
    make = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key -out ca "
        "-subj /CN=company -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(tmp_path / "ca", tmp_path / "key")
    url, heard = listen(tls=tls)
    monkeypatch.setenv("https_proxy", listen()[0])  # it opens no tunnel
    with pytest.raises(InputError, match="REQUESTS_CA_BUNDLE"):
        send(url)

    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "ca"))
    send(url)

    assert heard == ["Token secret"]
