"""Answers "no projects" over TLS, on one port for each kind of certificate, until its input closes."""

import os
import ssl
import subprocess
import sys
import threading
import time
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
HERE = "-addext subjectAltName=IP:127.0.0.1"
AUTHORITY = "-addext basicConstraints=critical,CA:TRUE"
certify("own", f"{HERE} {AUTHORITY}")
certify("misnamed", f"-addext subjectAltName=DNS:tea.example {AUTHORITY}")
certify("expired", f"{HERE} {AUTHORITY}")
expire = "openssl x509 -in expired.pem -signkey expired.key -days 0 -out expired.new"
subprocess.run(expire.split(), check=True, capture_output=True)
os.replace("expired.new", "expired.pem")
# It is valid to the end of this second.
time.sleep(1.1)

for name in ["site", "own", "misnamed", "expired"]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(f"{name}.pem", f"{name}.key")
    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.socket = context.wrap_socket(server.socket, server_side=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"https://127.0.0.1:{server.server_port}", flush=True)
sys.stdin.read()
