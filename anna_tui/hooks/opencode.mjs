// anna's plugin for OpenCode. It words what happens as Claude Code's hooks would, and acts on anna's answers.

import { callHook } from "./client.mjs";

const IDLE = "Waiting for a prompt.";

class Refusal extends Error {}

/** The plugin for one `anna run`, which `launch/opencode_plugin.py` describes in `run`. */
export function pluginFor(run) {
  for (const name of run.variablesForStart) delete process.env[name];
  return async ({ client, directory }) => {
    const hooks = Object.entries(hooksOf(new Sessions(run, client, directory), run));
    return Object.fromEntries(hooks.map(([name, hook]) => [name, harmless(hook)]));
  };
}

/** An error in a hook would fail the user's call or turn, which only a refusal may do. */
function harmless(hook) {
  return async (...given) => {
    try {
      await hook(...given);
    } catch (error) {
      if (error instanceof Refusal) throw error;
    }
  };
}

function hooksOf(sessions, run) {
  return {
    "chat.message": async ({ sessionID }, { message, parts }) => {
      const text = await (await sessions.get(sessionID)).prompted(message, parts);
      if (text) addPart(parts, text);
    },
    "tool.execute.before": async ({ sessionID, callID, tool }, { args }) => {
      const refusal = await (await sessions.get(sessionID)).beginCall(callID, tool, args);
      if (refusal) throw new Refusal(refusal);
    },
    "tool.execute.after": async ({ sessionID, callID }, result) => {
      const text = await (await sessions.get(sessionID)).endCall(callID, result);
      if (text) {
        // A message of its own would be a step for /undo, and some plans would bill it as a prompt.
        result.output += `\n\n${text}`;
        result.metadata = { ...result.metadata, anna: text };
      }
    },
    "experimental.chat.messages.transform": async (_, { messages }) => {
      const { info, parts } = messages.at(-1) ?? {};
      const text = info?.role === "user" && (await sessions.known(info.sessionID)?.afterCompaction(info));
      if (text) addPart(parts, text);
    },
    "shell.env": async ({ callID }, { env }) => {
      if (!callID) return; // a terminal, for which no variable can be unset
      for (const [name, theirs] of Object.entries(run.theirVariables)) env[name] ??= theirs ?? undefined;
    },
    event: ({ event }) => sessions.known(event.properties?.sessionID)?.note(event),
    dispose: () => sessions.settled(),
  };
}

class Sessions {
  #found = new Map();
  #known = new Map();

  constructor(run, client, folder) {
    Object.assign(this, { run, client, folder });
    const patience = run.startSeconds;
    this.ready = callHook(run.socket, run.agent, { hook_event_name: "Ready" }, { patience });
  }

  get(id) {
    if (!this.#found.has(id)) this.#found.set(id, this.#find(id));
    return this.#found.get(id);
  }

  known(id) {
    return this.#known.get(id);
  }

  async settled() {
    await Promise.all([this.ready, ...[...this.#known.values()].map((session) => session.reports)]);
  }

  async #find(id) {
    await this.ready;
    const found = await this.client.session.get({ path: { id } }).catch(() => undefined);
    const parentID = found?.data?.parentID;
    const session = new Session(this, id, parentID ? (await this.get(parentID)).mainID : id);
    this.#known.set(id, session);
    return session;
  }
}

class Session {
  /** OpenCode does not wait for what a plugin does about an event, so this keeps such reports in order. */
  reports = Promise.resolve();
  #calls = new Map();
  #dialogs = new Map();
  #prompt;
  #reply;
  #halt;
  #shown = "{}";
  #hasCompacted = false;

  constructor({ run, client, folder }, id, mainID) {
    Object.assign(this, { run, client, folder, id, mainID });
  }

  /** Returns the text to add to a prompt, if any. */
  async prompted(message, parts) {
    const typed = parts.filter((part) => part.type === "text" && !part.synthetic).map((part) => part.text);
    const isFirst = !this.#prompt;
    this.#prompt = message;
    if (parts.every((part) => part.synthetic)) return "";
    const isMain = this.id === this.mainID;
    const opening = isFirst ? await this.#textFor(isMain ? "SessionStart" : "SubagentStart") : "";
    const brief = isMain ? await this.#textFor("UserPromptSubmit", { prompt: typed.join("\n") }) : "";
    return [opening, brief].filter(Boolean).join("\n");
  }

  /** Returns why the call is refused, if it is. */
  async beginCall(id, tool, input) {
    const { providerID, modelID } = this.#prompt?.model ?? {};
    // The proxy knows a call that has no id on the wire by its tool's name.
    const hasNoID = this.run.modelsWithoutCallIds.includes(`${providerID}/${modelID}`);
    const call = { tool_use_id: hasNoID ? tool : id, tool_name: tool, tool_input: input };
    const answer = await this.#ask("PreToolUse", call);
    const refusal = answer?.hookSpecificOutput?.permissionDecisionReason;
    if (!refusal) this.#calls.set(id, call);
    this.#showStatus();
    return refusal;
  }

  /** Returns the text to add to the result, if any. An MCP tool's result has no `output` to add it to. */
  async endCall(id, result) {
    const call = this.#takeCall(id);
    if (!call) return "";
    const { output, metadata } = result ?? {};
    const fields = typeof output === "string" ? call : { ...call, takes_text: false };
    if (!metadata?.exit && metadata?.exit !== null) {
      return this.#textFor("PostToolUse", { ...fields, tool_response: output });
    }
    const error = metadata.exit ? `Exit code ${metadata.exit}\n${output}` : output; // null: it was killed
    return this.#textFor("PostToolUseFailure", { ...fields, error });
  }

  /** Adds to the stored message with which a turn goes on, if it has just compacted, and returns the text. */
  async afterCompaction(message) {
    if (!this.#hasCompacted) return "";
    this.#hasCompacted = false;
    await this.reports;
    const text = await this.#textFor("SessionStart", { source: "compact" });
    const addition = promptLike(message, text, { messageID: message.id, noReply: true });
    if (text) await this.client.session.prompt(addition).catch(() => {});
    return text;
  }

  note({ type, properties }) {
    switch (type) {
      case "message.updated":
        if (properties.info.role === "assistant") this.#reply = properties.info;
        return;
      case "message.part.updated":
        if (properties.part.state?.status === "error") this.#noteFailedCall(properties.part);
        return;
      case "session.compacted":
        this.#report("SessionStart", { source: "compact" }); // in case only a prompt follows
        this.#hasCompacted = true;
        return;
      case "permission.asked":
        this.#dialogs.set(properties.id, { cue: "asking", ...this.#calls.get(properties.tool?.callID) });
        break;
      case "question.asked":
        this.#dialogs.set(properties.id, { cue: "question", text: questionsIn(properties) });
        break;
      case "permission.replied":
      case "question.replied":
      case "question.rejected":
        this.#dialogs.delete(properties.requestID);
        break;
      case "session.error":
        this.#halt = haltFor(properties.error);
        break;
      case "session.status":
        this.#noteStatus(properties.status);
        break;
      default:
        return;
    }
    this.#showStatus();
  }

  #noteStatus({ type, message }) {
    if (type !== "idle") {
      this.#halt = type === "retry" ? { cue: "failed", text: `Retrying: ${message}` } : undefined;
      return;
    }
    const reply = this.#reply;
    this.#reply = undefined; // it may say twice that it is idle
    this.#hasCompacted = false;
    this.#dialogs.clear();
    // It stores an aborted call's end in between, which outdates the first report of the stop.
    if (this.#halt?.cue === "stopped") this.#shown = undefined;
    if (!reply) return;
    if (reply.error) this.#halt = haltFor(reply.error);
    else if (reply.summary || !reply.finish) this.#halt ??= { cue: "stopped", text: IDLE }; // as after `!ls`
    else if (reply.finish === "tool-calls") this.#halt = { cue: "stopped" }; // the user declined one
    else if (this.id === this.mainID) this.#inTurn(() => this.#stop());
  }

  /** No hook can keep a turn from ending, so a rule begins another. `opencode run` exits too soon for it. */
  async #stop() {
    const answer = await this.#ask("Stop", { takes_text: !this.run.isHeadless });
    if (!answer?.reason) return;
    // The tag keeps it from counting as the user's words.
    const text = `<system-reminder>\n${answer.reason}\n</system-reminder>`;
    await this.client.session.promptAsync(promptLike(this.#prompt, text));
  }

  #noteFailedCall({ callID, state }) {
    const call = this.#takeCall(callID);
    if (call) this.#report("PostToolUseFailure", { ...call, error: state.error });
  }

  #takeCall(id) {
    const call = this.#calls.get(id);
    this.#calls.delete(id);
    this.#showStatus();
    return call;
  }

  #showStatus() {
    const [dialog] = this.#dialogs.values();
    const [call] = this.#isProxied ? [] : this.#calls.values(); // its transcript has a call only once it ends
    const status = dialog ?? this.#halt ?? (call ? { cue: "called", ...call } : {});
    const shown = JSON.stringify(status);
    if (shown !== this.#shown) this.#report("Status", status);
    this.#shown = shown;
  }

  /** The proxy gives its briefs as blocks of their own, and leaves the user's transcript as it is. */
  get #isProxied() {
    return this.run.routedProviders.includes(this.#prompt?.model.providerID);
  }

  #inTurn(action) {
    this.reports = this.reports.then(action).catch(() => {});
  }

  #report(event, fields) {
    this.#inTurn(() => this.#ask(event, { ...fields, takes_text: false }));
  }

  async #textFor(event, fields) {
    const answer = await this.#ask(event, { takes_text: !this.#isProxied, ...fields });
    return answer?.hookSpecificOutput?.additionalContext ?? "";
  }

  async #ask(event, fields) {
    const { run, id, mainID } = this;
    const payload = {
      hook_event_name: event,
      session_id: mainID,
      agent_id: id === mainID ? undefined : id,
      cwd: this.folder,
      transcript_path: run.store,
      ...fields,
    };
    const answer = await callHook(run.socket, run.agent, payload, { patience: run.snapshotSeconds });
    if (answer?.systemMessage) this.#tellUser(answer.systemMessage);
    return answer;
  }

  #tellUser(message) {
    if (this.run.isHeadless) console.error(message);
    else this.client.tui.showToast({ body: { message, variant: "info" } }).catch(() => {});
  }
}

function addPart(parts, text) {
  const { id, sessionID, messageID } = parts.at(-1);
  // Parts are sorted by id, so this one stays right after the last.
  parts.push({ id: `${id}anna`, sessionID, messageID, type: "text", synthetic: true, text });
}

/** A request that sends a text with another prompt's settings. The screen does not show it. */
function promptLike({ sessionID, agent, model, system, format }, text, options) {
  const parts = [{ type: "text", synthetic: true, text }];
  const body = { agent, model, variant: model.variant, system, format, parts, ...options };
  return { path: { id: sessionID }, body };
}

function questionsIn({ questions }) {
  return questions.map((each) => each.question).join(" ");
}

function haltFor(error) {
  if (error?.name === "MessageAbortedError") return { cue: "stopped" };
  return { cue: "failed", text: error?.data?.message ?? error?.name };
}
