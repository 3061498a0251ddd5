"""What Copilot CLI cuts from a history that outgrows the window before a summary is ready.

Its transcript gives only the number of messages. They go in a fixed order, each group from its oldest on: the
replies and results before the latest prompt, the earlier prompts, and then the replies and results since.
"""

from collections.abc import Sequence

from anna_tui.model.parts import Kind, Part, Role


def truncated(history: Sequence[Part], count: int) -> set[int]:
    """The indices of the parts that go with that many messages."""
    prompts: list[list[int]] = []
    work: list[list[int]] = []
    for index, part in enumerate(history):
        if part.role is Role.ASSISTANT and index and history[index - 1].role is Role.ASSISTANT:
            work[-1].append(index)
        elif part.role is Role.ASSISTANT or part.kind is Kind.TOOL_RESULT:
            work.append([index])
        elif part.role is Role.USER:
            prompts.append([index])
    latest = prompts.pop() if prompts else [0]
    earlier = [message for message in work if message < latest]
    in_order = [*earlier, *prompts, *work[len(earlier) :]]
    return {index for message in in_order[:count] for index in message}
