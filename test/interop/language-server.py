"""The language servers report a Rust verifier's error, and describe an op under the cursor."""

# RUN: %python %s

import json
import subprocess

URI = "file:///example.mlir"


def converse(server, text, line, character):
    """The diagnostics on `text`, and the answer to hovering over a position in it."""
    document = {"uri": URI, "languageId": "mlir", "version": 1, "text": text}
    cursor = {"textDocument": {"uri": URI}, "position": {"line": line, "character": character}}
    messages = [
        {"id": 0, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 1, "method": "textDocument/hover", "params": cursor},
        {"id": 2, "method": "shutdown"},
        {"method": "exit"},
    ]
    bodies = [json.dumps({"jsonrpc": "2.0"} | message) for message in messages]
    requests = "".join(f"Content-Length: {len(body)}\r\n\r\n{body}" for body in bodies)
    output = subprocess.check_output([server, "--log=error"], input=requests, text=True)
    replies = [json.loads(part.split("\n\n")[1]) for part in output.split("Content-Length")[1:]]
    return replies[1]["params"]["diagnostics"], replies[2]["result"]


GRAPH = """func.func @f(%a: tensor<2xf32>, %b: tensor<Nxf32>) {
  %c = graph.add %a, %b : (tensor<2xf32>, tensor<Nxf32>) -> tensor<2xf32>
  return
}"""

diagnostics, hover = converse("ferrolect-lsp", GRAPH.replace("N", "2"), 1, 10)
assert not diagnostics and "graph.add" in hover["contents"]["value"], (diagnostics, hover)

(error,), _ = converse("ferrolect-lsp", GRAPH.replace("N", "3"), 1, 10)
assert "cannot broadcast" in error["message"] and error["range"]["start"]["line"] == 1, error

(error,), _ = converse("clock-lsp", "%noon = clock.constant 12 : !clock.mod<12>", 0, 10)
assert "12 is not on a clock of 12" in error["message"], error
