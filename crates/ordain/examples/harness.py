"""A client of `ordain serve`."""

import json
import sys
from subprocess import PIPE, Popen
from typing import Any

with Popen(["ordain", "serve"], stdin=PIPE, stdout=PIPE, encoding="utf-8") as server:

    def call(method: str, **params: object) -> Any:
        assert server.stdin and server.stdout
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        print(json.dumps(request), file=server.stdin, flush=True)
        reply = json.loads(server.stdout.readline())
        if "error" in reply:
            raise RuntimeError(reply["error"]["message"])
        return reply["result"]

    session = call("open", cwd=".")["session"]
    for file in ["api/orders.rs", "README.md"]:
        step = call("step", session=session)
        for notice in step["notices"]:
            print(notice["message"], file=sys.stderr)
        if step["message"]:
            print(step["message"]["text"])
        call("commit", session=session)
        # The model request goes here. Suppose that the model then reads a file.
        call("touch", session=session, path=file)
