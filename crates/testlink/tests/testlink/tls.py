"""Answers "no projects" over TLS, with an authority of its own, until its input closes."""

import ssl
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

NOTHING = b"<methodResponse><params><param><value/></param></params></methodResponse>"


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.send_header("Content-Length", str(len(NOTHING)))
        self.end_headers()
        self.wfile.write(NOTHING)


def certify(name: str, more: str) -> None:
    key = f"-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout {name}.key"
    command = f"openssl req -x509 {key} -subj /CN={name} -out {name}.pem {more}"
    subprocess.run(command.split(), check=True, capture_output=True)


certify("ca", "")
certify(
    "site",
    "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1"
    " -addext basicConstraints=CA:FALSE",
)
context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
context.load_cert_chain("site.pem", "site.key")
server = HTTPServer(("127.0.0.1", 0), Handler)
server.socket = context.wrap_socket(server.socket, server_side=True)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(f"https://127.0.0.1:{server.server_port}", flush=True)
sys.stdin.read()
