"""Verifies recorded webhooks, and prints the type of each: webhooks.py SECRET FILE."""

import json
import sys
from pathlib import Path

from standardwebhooks import Webhook

receiver = Webhook(sys.argv[1])
for taken in json.loads(Path(sys.argv[2]).read_text(encoding="utf-8")):
    print(receiver.verify(taken["body"], taken["headers"])["type"])
