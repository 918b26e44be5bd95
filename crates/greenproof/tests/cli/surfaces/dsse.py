"""Checks a DSSE envelope with securesystemslib: `dsse.py ENVELOPE KEY`. Prints its statement."""

import json
import sys
from pathlib import Path

from cryptography.hazmat.primitives.serialization import load_pem_public_key
from securesystemslib.dsse import Envelope
from securesystemslib.signer import SSlibKey

envelope = Envelope.from_dict(json.loads(Path(sys.argv[1]).read_text()))
key = SSlibKey.from_crypto(load_pem_public_key(Path(sys.argv[2]).read_bytes()))
envelope.verify([key], threshold=1)
print(envelope.payload.decode())
