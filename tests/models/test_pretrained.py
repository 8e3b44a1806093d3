import os
import subprocess
import sys
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread


def test_a_hub_without_the_model_is_asked_and_named_however_long_the_timeout(tmp_path):
    asked = []

    class EmptyHub(BaseHTTPRequestHandler):
        def do_HEAD(self):
            asked.append(self.path)
            self.send_error(404)

    code = "from fer.models import pretrained; pretrained.create('test_vit', True)"
    with HTTPServer(("127.0.0.1", 0), EmptyHub) as hub:
        Thread(target=hub.serve_forever, daemon=True).start()
        settings = {
            "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
            "no_proxy": "127.0.0.1",
            "HF_HUB_CACHE": str(tmp_path),
            "HF_HUB_OFFLINE": "0",
            "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
            "HF_HUB_ETAG_TIMEOUT": str(2**31),
        }
        done = subprocess.run(
            [sys.executable, "-c", code], env=os.environ | settings, capture_output=True, text=True
        )
        hub.shutdown()
    assert "FerError: cannot download timm/test_vit" in done.stderr.splitlines()[-1]
    assert any("test_vit" in path for path in asked)
