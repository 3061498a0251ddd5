// Tells anna of pi's events, in the payloads of Claude Code's hooks, and does what the answers say.

import { callHook } from "./client.mjs";

const MISTRAL = /stral|mixtral/i;
const SILENT_TOOLS = new Set(["bash", "edit", "find", "grep", "ls", "read", "write"]);

export function addHooks(pi, { socket, start, snapshot }, untyped) {
  /** The calls that have begun and not ended, by their ids. */
  const calls = new Map();
  /** Why the context is new. anna hears of it only once a request is certain, which can take the brief. */
  let source = "startup";
  let hasResults = false;
  let reports = Promise.resolve();
  let isReported = false;

  async function ask(context, name, fields, patience) {
    const { cwd, sessionManager } = context;
    const session = { session_id: sessionManager.getSessionId(), transcript_path: sessionManager.getSessionFile() };
    const answer = await callHook(socket, "pi", { hook_event_name: name, cwd, ...session, ...fields }, { patience });
    if (answer?.systemMessage) context.ui.notify(answer.systemMessage, "info");
    return { ...answer, ...answer?.hookSpecificOutput };
  }

  async function begin(context) {
    if (!source) return undefined;
    const fields = { source };
    source = undefined;
    return (await ask(context, "SessionStart", fields, start)).additionalContext;
  }

  async function submit(context, text) {
    return (await ask(context, "UserPromptSubmit", { prompt: untyped.includes(text) ? "" : text })).additionalContext;
  }

  function tell(text, options = { triggerTurn: false }) {
    if (text) pi.sendMessage(reminder(text), options);
  }

  /** Says what the conversation does not show. pi does not wait for every event, so reports are queued. */
  function report(context, status) {
    if (status || isReported) reports = reports.then(() => ask(context, "Status", status)).catch(() => {});
    isReported = Boolean(status);
    return reports;
  }

  pi.on("session_start", ({ reason }) => void (source = reason));
  pi.on("turn_end", ({ toolResults }) => void (hasResults = toolResults.length > 0));
  pi.on("agent_end", () => void (hasResults = false));

  // pi asks for no permission, but extensions do.
  pi.on("ui_prompt_start", ({ title }, context) => {
    const call = [...calls.values()].at(-1);
    const isGate = SILENT_TOOLS.has(call?.tool_name);
    if (!context.isIdle()) report(context, isGate ? { cue: "asking", ...call } : { cue: "question", text: title });
  });
  pi.on("ui_prompt_end", (_, context) => report(context));
  pi.on("agent_start", (_, context) => report(context));
  pi.on("agent_settled", async ({ aborted }, context) => {
    const reply = context.sessionManager.getBranch().findLast(({ message }) => message?.role === "assistant");
    const { stopReason, errorMessage } = reply?.message ?? {};
    if (aborted) await report(context, { cue: "stopped" });
    else if (stopReason === "error") await report(context, { cue: "failed", text: errorMessage });
  });

  pi.on("session_compact", async ({ willRetry }, context) => {
    source = "compact";
    if (willRetry || hasResults) tell(await begin(context), { deliverAs: "steer" });
  });

  pi.on("before_agent_start", async ({ prompt }, context) => {
    const opening = await begin(context);
    const text = [opening, await submit(context, prompt)].filter(Boolean).join("\n");
    return text ? { message: reminder(text) } : undefined;
  });

  pi.on("input", async ({ text, streamingBehavior }, context) => {
    if (streamingBehavior) tell(await submit(context, text));
  });

  pi.on("tool_call", async ({ toolName, toolCallId, parentToolCallId, input }, context) => {
    // A script's uses of tools are not in the conversation. To OpenAI's ids, pi appends the item's.
    const [id] = (parentToolCallId ?? toolCallId).split("|");
    const call = { tool_name: toolName, tool_input: input, tool_use_id: id };
    const answer = await ask(context, "PreToolUse", call, snapshot);
    if (answer.permissionDecision === "deny") {
      return { block: true, reason: `PreToolUse:${toolName} ${answer.permissionDecisionReason}` };
    }
    calls.set(toolCallId, call);
  });

  // Unlike tool_result, this also comes for a call that another extension has blocked.
  pi.on("tool_execution_end", async ({ toolCallId, result, isError }, context) => {
    const call = calls.get(toolCallId);
    if (!calls.delete(toolCallId)) return;
    const output = (result?.content ?? []).map((part) => part.text ?? "").join("\n");
    const [name, field] = isError ? ["PostToolUseFailure", "error"] : ["PostToolUse", "tool_response"];
    tell((await ask(context, name, { ...call, [field]: output }, snapshot)).additionalContext);
  });

  pi.on("context_with_system", ({ messages }, { model }) => {
    const isStrict = model?.api === "openai-completions" || model?.api === "mistral-conversations";
    return isStrict && messages.some(isOurs) ? { messages: joined(messages, MISTRAL.test(model.id)) } : undefined;
  });

  pi.on("agent_before_settle", async ({ outcome, entries }, context) => {
    if (outcome !== "completed") return undefined;
    const { decision, reason } = await ask(context, "Stop", {}, snapshot);
    if (decision !== "block") return undefined;
    return { entries: [...entries, { type: "custom_message", ...reminder(reason) }], continue: true };
  });
}

/** pi sends it in the user's turn, so only its frame tells it from the user's words. */
function reminder(text) {
  return { customType: "anna", content: `<system-reminder>\n${text}\n</system-reminder>`, display: false };
}

function isOurs(message) {
  return message.customType === "anna";
}

/**
 * Joins anna's messages to their neighbours.
 *
 * Many servers refuse two user messages in a row, and Mistral refuses one after a tool's result.
 */
function joined(messages, joinsResults) {
  const partsOf = ({ content }) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
  const isUsers = (message) => message?.role === "user" || message?.role === "custom";
  const kept = [];
  for (const message of messages) {
    const last = kept.at(-1);
    const takesOurs = isUsers(last) || (joinsResults && last?.role === "toolResult");
    if (isOurs(message) ? takesOurs : last && isOurs(last) && isUsers(message)) {
      kept[kept.length - 1] = { ...last, content: [...partsOf(last), ...partsOf(message)] };
    } else {
      kept.push(message);
    }
  }
  return kept;
}
