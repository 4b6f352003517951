"""A scripted model on loopback, speaking the APIs that the agent CLIs use.

As a worker it has the CLI run the brief's `sh` block with its shell tool, and then says that it is
done. As a reviewer it runs the `review` block if it has a shell, and gives the verdict in the
`verdict` block, or a pass.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SHELL_TOOLS = {
    "Bash": lambda script: {"command": script},
    "bash": lambda script: {"command": script, "description": "Does the work"},
    "exec_command": lambda script: {"cmd": script},
    "run_shell_command": lambda script: {"command": script},
}
TOOL_RESULTS = r'"(tool_result|function_call_output|tool_call_id|functionResponse)"'


def strings(value):
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list):
        return [text for item in value for text in strings(item)]
    return [value] if isinstance(value, str) else []


def conversation(request):
    return request.get("messages") or request.get("input") or request.get("contents")


def decide(request):
    """Returns text, or a tool's name and arguments."""
    prompt = "\n".join(strings(conversation(request)))

    def block(name):
        found = re.search(rf"^~~~{name}\n(.*?)\n~~~$", prompt, re.M | re.S)
        return found and found[1]

    reviews = "You are reviewing" in prompt
    script = block("review" if reviews else "sh")
    tool = next((name for name in strings(request.get("tools")) if name in SHELL_TOOLS), None)
    if tool and script and not re.search(TOOL_RESULTS, json.dumps(conversation(request))):
        return tool, SHELL_TOOLS[tool](script)
    if reviews:
        return "I have read it.\n```json\n%s\n```" % (
            block("verdict") or '{"verdict": "pass", "reason": "It does what was asked."}')
    return "The work is done."


def anthropic(reply):
    if isinstance(reply, str):
        start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    else:
        start = {"type": "tool_use", "id": "toolu_1", "name": reply[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply[1])}
    return [
        {"type": "message_start", "message": {
            "id": f"msg_{start['type']}", "type": "message", "role": "assistant", "content": [],
            "model": "claude-sonnet-4-5", "usage": {"input_tokens": 1000, "output_tokens": 1}}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "usage": {"output_tokens": 50},
         "delta": {"stop_reason": "end_turn" if isinstance(reply, str) else "tool_use"}},
        {"type": "message_stop"},
    ]


def responses(reply):
    if isinstance(reply, str):
        item = {"type": "message", "role": "assistant",
                "content": [{"type": "output_text", "text": reply}]}
    else:
        item = {"type": "function_call", "call_id": "call_1", "name": reply[0],
                "arguments": json.dumps(reply[1])}
    usage = {"input_tokens": 1000, "output_tokens": 50, "total_tokens": 1050}
    return [{"type": "response.created", "response": {"id": "response_1"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "response_1", "usage": usage}}]


def chat(reply, streamed):
    if isinstance(reply, str):
        message, finish = {"role": "assistant", "content": reply}, "stop"
    else:
        call = {"index": 0, "id": "call_1", "type": "function",
                "function": {"name": reply[0], "arguments": json.dumps(reply[1])}}
        message, finish = {"role": "assistant", "tool_calls": [call]}, "tool_calls"
    usage = {"prompt_tokens": 1000, "completion_tokens": 50, "total_tokens": 1050}
    if not streamed:
        return {"choices": [{"message": message, "finish_reason": finish}], "usage": usage}
    return [{"id": "chat_1", "choices": [{"index": 0, "delta": message}]},
            {"id": "chat_1", "choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
            {"id": "chat_1", "choices": [], "usage": usage}, "[DONE]"]


def gemini(reply):
    part = {"text": reply} if isinstance(reply, str) else {
        "functionCall": {"name": reply[0], "args": reply[1]}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]},
                             "finishReason": "STOP"}],
             "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 50}}]


def as_event(event):
    name = f"event: {event['type']}\n" if isinstance(event, dict) and "type" in event else ""
    return f"{name}data: {event if isinstance(event, str) else json.dumps(event)}\n\n"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        refusal = (426,) if self.headers["Upgrade"] else self.server.refusal
        self.send(refusal[0] if refusal else 200, {"data": []})

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append((self.headers, request))
        if self.server.refusal:
            status, message = self.server.refusal
            self.send(status, {"error": {"type": "error", "message": message}})
        elif "/messages" in self.path:
            self.send(200, anthropic(decide(request)))
        elif "/responses" in self.path:
            self.send(200, responses(decide(request)))
        elif "streamGenerateContent" in self.path:
            self.send(200, gemini(decide(request)))
        else:
            self.send(200, chat(decide(request), request.get("stream")))

    def send(self, status, body):
        streamed = isinstance(body, list)
        data = ("".join(map(as_event, body)) if streamed else json.dumps(body)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if streamed else "application/json")
        self.send_header("Content-Length", str(len(data)))
        for name, value in self.server.headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *words):
        pass


class Model(ThreadingHTTPServer):
    """Serves within a `with`. `refusal` is a status and a message; `headers` go on each reply."""

    def __init__(self, listener=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if listener:
            self.socket.close()
            self.socket = listener
        self.url = f"http://127.0.0.1:{self.socket.getsockname()[1]}"
        self.requests = []
        self.refusal = None
        self.headers = {}

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *failure):
        self.shutdown()
        self.server_close()

    def prompts(self):
        return ["\n".join(strings(conversation(request))) for _, request in self.requests]
