"""One answer as the streamed events of each vendor's API. A part is a text or a tool call."""

import json
from itertools import count

_SERIAL = count(1)


def stream_for(path):
    route = path.partition("?")[0]
    endings = {"/messages": anthropic, "/responses": openai, ":streamGenerateContent": gemini}
    return next((stream for end, stream in endings.items() if route.endswith(end)), None)


def anthropic(parts, model):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{next(_SERIAL)}", "type": "message", "role": "assistant"}
    yield {
        "type": "message_start",
        "message": message | {"model": model, "content": [], "usage": usage},
    }
    for index, part in enumerate(parts):
        if isinstance(part, str):
            block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": part}
        else:
            call = f"toolu_{next(_SERIAL)}"
            block = {"type": "tool_use", "id": call, "name": part.tool, "input": {}}
            delta = {"type": "input_json_delta", "partial_json": json.dumps(part.input)}
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "end_turn" if isinstance(parts[-1], str) else "tool_use"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}
    yield {"type": "message_stop"}


def openai(parts, model):
    response = {"id": f"resp_{next(_SERIAL)}", "model": model}
    yield {"type": "response.created", "response": response}
    for part in parts:
        yield {"type": "response.output_item.done", "item": _output_item(part)}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.completed", "response": response | {"usage": usage}}


def _output_item(part):
    if isinstance(part, str):
        content = [{"type": "output_text", "text": part}]
        return {"type": "message", "role": "assistant", "content": content}
    call = {"call_id": f"call_{next(_SERIAL)}", "name": part.tool}
    if isinstance(part.input, str):
        return call | {"type": "custom_tool_call", "input": part.input}
    call |= {"namespace": part.namespace} if part.namespace else {}
    return call | {"type": "function_call", "arguments": json.dumps(part.input)}


def gemini(parts, model):
    content = [
        {"text": part}
        if isinstance(part, str)
        else {"functionCall": {"name": part.tool, "args": part.input}}
        for part in parts
    ]
    yield {
        "candidates": [{"content": {"role": "model", "parts": content}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10},
    }
