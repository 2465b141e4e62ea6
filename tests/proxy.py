"""Shows what a server would ask of the internet, and lets none of it through."""

import contextlib
import os
import socketserver
import threading


@contextlib.contextmanager
def recording_proxy():
    """Yields the environment of a user's shell behind it, and the requests' first lines."""
    asked = []

    class Recorder(socketserver.StreamRequestHandler):
        def handle(self):
            asked.append(self.rfile.readline().decode().strip())
            self.wfile.write(b"HTTP/1.1 403 Forbidden\r\n\r\n")

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Recorder) as proxy:
        threading.Thread(target=proxy.serve_forever, args=[0.01], daemon=True).start()
        address = f"http://127.0.0.1:{proxy.server_address[1]}"
        # Neither our switches, nor the signs of CI that silence MLflow.
        shell = {
            key: os.environ[key]
            for key in ("HOME", "PYTHONPATH", "OMP_NUM_THREADS")
            if key in os.environ
        }
        try:
            yield shell | {"PATH": os.defpath, "http_proxy": address, "https_proxy": address}, asked
        finally:
            proxy.shutdown()
