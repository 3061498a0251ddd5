"""A user's script on the official SDKs, which knows nothing of anna: SDK, "streamed" or "whole", model."""

import sys

PROMPTS = ("Name a colour.", "Name another.")


def anthropic_messages(model, is_streamed):
    import anthropic

    client, history = anthropic.Anthropic(), []
    for prompt in PROMPTS:
        history.append({"role": "user", "content": prompt})
        if is_streamed:
            with client.messages.stream(model=model, max_tokens=20, messages=history) as stream:
                message = stream.get_final_message()
        else:
            message = client.messages.create(model=model, max_tokens=20, messages=history)
        history.append({"role": "assistant", "content": message.content})
        yield message.content[-1].text


def openai_chat(model, is_streamed):
    import openai

    client, history = openai.OpenAI(), []
    for prompt in PROMPTS:
        history.append({"role": "user", "content": prompt})
        request = {"model": model, "messages": history, "max_tokens": 20}
        if is_streamed:
            chunks = client.chat.completions.create(
                **request, stream=True, stream_options={"include_usage": True}
            )
            text = "".join(choice.delta.content or "" for chunk in chunks for choice in chunk.choices)
        else:
            text = client.chat.completions.create(**request).choices[0].message.content
        history.append({"role": "assistant", "content": text})
        yield text


def openai_responses(model, is_streamed):
    import openai

    client, history = openai.OpenAI(), []
    for prompt in PROMPTS:
        history.append({"role": "user", "content": prompt})
        answer = client.responses.create(model=model, input=history, max_output_tokens=20, stream=is_streamed)
        response = [*answer][-1].response if is_streamed else answer
        history += response.output
        yield response.output_text


def google_chat(model, is_streamed):
    from google import genai

    with genai.Client() as client:
        chat = client.chats.create(model=model)
        for prompt in PROMPTS:
            chunks = chat.send_message_stream(prompt) if is_streamed else [chat.send_message(prompt)]
            yield "".join(chunk.text or "" for chunk in chunks)


if __name__ == "__main__":
    sdk, mode, model = sys.argv[1:]
    print(*globals()[sdk](model, mode == "streamed"), sep="\n")
