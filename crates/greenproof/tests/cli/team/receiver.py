"""Receives webhooks, checks them with the reference library, and prints each body on a line.

It first prints its port, then reads the secret from standard input. It refuses the first message.
"""

import json
from http.server import BaseHTTPRequestHandler, HTTPServer

from standardwebhooks import Webhook

statuses = iter([503])


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        message = webhook.verify(body, dict(self.headers))
        status = next(statuses, 200)
        self.send_response(status)
        self.end_headers()
        if status == 200:
            print(json.dumps(message), flush=True)


with HTTPServer(("127.0.0.1", 0), Receiver) as receiver:
    print(receiver.server_port, flush=True)
    webhook = Webhook(input())
    receiver.serve_forever()
