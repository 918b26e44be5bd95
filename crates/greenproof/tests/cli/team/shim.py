"""Passes requests on to a server with a token added, since the conformance suite sends none.

Usage: shim.py HOST:PORT TOKEN. It prints the port that it listens on.
"""

import sys
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

address, token = sys.argv[1:]


class Shim(BaseHTTPRequestHandler):
    def forward(self):
        body = self.rfile.read(int(self.headers.get("content-length", 0)))
        server = HTTPConnection(address)
        headers = {**self.headers, "authorization": f"Bearer {token}"}
        server.request(self.command, self.path, body, headers)
        answer = server.getresponse()
        self.send_response_only(answer.status)
        for name, value in answer.getheaders():
            if name.lower() != "transfer-encoding":
                self.send_header(name, value)
        self.end_headers()
        while chunk := answer.read1():
            self.wfile.write(chunk)

    do_GET = do_POST = do_DELETE = forward


with ThreadingHTTPServer(("127.0.0.1", 0), Shim) as shim:
    print(shim.server_port, flush=True)
    shim.serve_forever()
