"""Writes conversation.json as ShareGPT with CAMEL, into the current folder. It needs an environment
of its own, since it pins older releases of the vendors' libraries."""

import json
from pathlib import Path

from camel.messages import BaseMessage, FunctionCallingMessage
from camel.types import RoleType

steps = json.loads(Path(__file__).with_name("conversation.json").read_text(encoding="utf-8"))
messages = [BaseMessage.make_user_message("user", steps[0]["user"])]
sender = {"role_name": "assistant", "role_type": RoleType.ASSISTANT, "meta_dict": None}
for step in steps[1:]:
    for call in step["calls"]:
        about = {**sender, "content": "", "func_name": call["name"]}
        messages.append(FunctionCallingMessage(**about, args=call["args"]))
        messages.append(FunctionCallingMessage(**about, result=call.get("error") or call["result"]))
turns = [message.to_sharegpt().model_dump(by_alias=True) for message in messages]
Path("sharegpt.log").write_text(json.dumps({"conversations": turns}), encoding="utf-8")
