"""A compactor that keeps state and decides for itself when to fold. Standard library only."""

import json
import os
import sys
import urllib.request

SUMMARY_TOKENS = 500
IMAGE_TOKENS = 1400
HEADER = "Summary of the conversation so far:\n"
INSTRUCTION = "Summarise the text above in three sentences. Keep the user's rules and open tasks."


class NoSummary(Exception):
    pass


def parts(message):
    """A message with an image has a list of parts in place of its text."""
    return message["content"] if isinstance(message["content"], list) else []


def text_of(message):
    if parts(message):
        return "\n".join(part.get("text", "[image]") for part in parts(message))
    return message["content"] or ""


def estimate(messages):
    images = sum("text" not in part for message in messages for part in parts(message))
    texts = [{**message, "content": text_of(message)} if parts(message) else message for message in messages]
    return len(json.dumps(texts)) // 4 + images * IMAGE_TOKENS


def ask(text, budget):
    body = {
        "model": os.environ["FOLDCHECK_MODEL"],
        "max_tokens": budget,
        "messages": [{"role": "user", "content": f"{text}\n\n{INSTRUCTION}"}],
    }
    request = urllib.request.Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        data=json.dumps(body).encode(),
        headers={"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"], "Content-Type": "application/json"},
    )
    with urllib.request.urlopen(request) as response:
        choice = json.load(response)["choices"][0]
    summary = (choice["message"]["content"] or "").strip()
    if choice["finish_reason"] != "stop" or not summary:
        raise NoSummary(f"No usable summary (finish reason: {choice['finish_reason']}).")
    return summary


def render(message):
    calls = [f"{call['function']['name']} {call['function']['arguments']}" for call in message.get("tool_calls", [])]
    text = text_of(message)
    if message.get("is_error") and not text.startswith("Error"):
        text = f"Error: {text}"
    return "\n".join([f"{message['role']}: {text}", *calls])


def compact(messages, window, target, state):
    if estimate(messages) < window * 0.6:
        return {"messages": messages}

    system, *rest = messages
    summary = state["summary"] if state else ""
    rest = [message for message in rest if message["content"] != HEADER + summary]

    cut = len(rest)
    while cut > 0 and estimate(rest[cut - 1 :]) < target // 2:
        cut -= 1
    while cut < len(rest) and rest[cut]["role"] == "tool":
        cut += 1

    history = "\n".join(render(message) for message in rest[:cut])
    for start in range(0, len(history), window):
        summary = ask(f"{summary}\n\n{history[start : start + window]}", SUMMARY_TOKENS)
    return {
        "messages": [system, {"role": "user", "content": HEADER + summary}, *rest[cut:]],
        "state": {"summary": summary},
    }


if __name__ == "__main__":
    # A job is one line, so this loop serves one fold or, with `persistent`, all of them.
    for line in sys.stdin:
        job = json.loads(line)
        try:
            answer = compact(job["messages"], job["window"], job["target"], job["state"])
        except (NoSummary, OSError) as error:
            answer = {"error": str(error)}
        print(json.dumps(answer), flush=True)
