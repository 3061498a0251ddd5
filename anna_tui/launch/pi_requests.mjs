// Sends pi's calls to models through anna's proxy, once pi has chosen their address, credentials and body.

const SESSION = "x-anna-run-session";
const READABLE_APIS = new Set([
  "anthropic-messages",
  "azure-openai-responses",
  "google-generative-ai",
  "google-vertex",
  "mistral-conversations",
  "openai-codex-responses",
  "openai-completions",
  "openai-responses",
]);
const BEFORE_VERSION = /^.*(?=\/v\d\w*\/)/;
const DIVERTED = Symbol.for("anna.diverted");
const POOL = Symbol.for("undici.globalDispatcher.2");
const IDLE_MILLISECONDS = 300_000; // pi's own default
const MOST_HASHES = 5_000; // half of the longest header that the proxy takes

export function routeRequests(pi, proxy, untyped) {
  const told = new Set();
  let purpose = "turn";

  pi.on("turn_start", () => void (purpose = "turn"));
  pi.on("session_before_compact", () => void (purpose = "compaction"));
  pi.on("session_before_tree", () => void (purpose = "compaction"));
  pi.on("cache_warming_decision", () => void (purpose = "side"));

  // Only marked requests are diverted, so logins and other extensions' requests never come near anna.
  pi.on("before_provider_headers", ({ headers }, context) => {
    const { model } = context;
    const obstacle = obstacleTo(model);
    if (obstacle) {
      if (!told.has(obstacle)) warn(context, obstacle);
      told.add(obstacle);
      return;
    }
    // pi loads its extensions again for each session.
    globalThis[DIVERTED] ??= divert(proxy, pi.getSettings().httpIdleTimeoutMs ?? IDLE_MILLISECONDS);
    Object.assign(headers, {
      [SESSION]: context.sessionManager.getSessionId(),
      "x-anna-run-purpose": purpose,
      "x-anna-run-mode": context.mode,
      "x-anna-run-window": String(model.contextWindow),
      "x-anna-run-untyped": [...untyped.hashes].slice(-MOST_HASHES).join(" "),
    });
  });
}

function obstacleTo(model) {
  const lacksCallIds = model?.api.startsWith("google-") && model.id.startsWith("gemini-2");
  if (!READABLE_APIS.has(model?.api) || lacksCallIds) {
    return `anna cannot read pi's requests to ${model?.provider}/${model?.id}`;
  }
  if (!globalThis[POOL] && (process.env.http_proxy || process.env.HTTP_PROXY)) {
    return "anna cannot keep this build of pi from asking HTTP_PROXY for its address";
  }
}

function warn(context, obstacle) {
  const text = `${obstacle}, so it does not see this session.`;
  const remedy = "With `anna run --no-proxy pi`, it follows the transcript.";
  if (context.hasUI) context.ui.notify(`${text} ${remedy}`, "warning");
  else console.error(text, remedy);
}

function divert(proxy, idleMilliseconds) {
  const { fetch, WebSocket, [POOL]: pool } = globalThis;
  // A pool like pi's own that passes its network proxy by. NO_PROXY would reach the programs that pi starts.
  const limits = { bodyTimeout: idleMilliseconds, headersTimeout: idleMilliseconds };
  const dispatcher = pool && new pool.constructor({ noProxy: "*", ...limits });

  globalThis.fetch = async (input, init) => {
    const headers = new Headers(init?.headers);
    if (!headers.has(SESSION)) return fetch(input, init);
    if (opensThread(init.body)) return refusalOfThreads();
    const { origin, pathname, search } = new URL(input);
    const path = proxy.hasUpstream ? pathname.replace(BEFORE_VERSION, "") : pathname;
    headers.set("x-anna-run-upstream", origin);
    return fetch(proxy.url + path + search, { ...init, headers, dispatcher });
  };

  // Over a WebSocket, as in a thread, pi sends only what is new. When either fails, it sends whole requests.
  globalThis.WebSocket = class extends WebSocket {
    constructor(url, options) {
      if (new Headers(options?.headers).has(SESSION)) throw new Error("anna does not relay WebSockets.");
      super(url, options);
    }
  };
  return true;
}

function opensThread(body) {
  return typeof body === "string" && body.includes('"thread":{') && "thread" in JSON.parse(body);
}

function refusalOfThreads() {
  const error = {
    type: "invalid_request_error",
    message: "anna needs whole requests, and does not relay message threads.",
    details: { error_code: "thread_unsupported_request" },
  };
  return Response.json({ type: "error", error }, { status: 400 });
}
