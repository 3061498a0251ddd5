// Keeps track of what pi's extensions say, which neither a request nor a transcript tells from the user's words.

import { createHash } from "node:crypto";

const ENTRY = "anna-untyped";
const HASH_DIGITS = 12;

/** Returns the hashes of those texts, and a test for one. A prompt's hash is also noted in the session. */
export function watchUntyped(pi) {
  const hashes = new Set();

  pi.on("session_start", (_, { sessionManager }) => {
    for (const { customType, data } of sessionManager.getEntries()) {
      if (customType === ENTRY) hashes.add(data.hash);
    }
  });
  pi.on("input", ({ source, text }) => {
    if (source !== "extension") return;
    const hash = hashOf(text);
    hashes.add(hash);
    pi.appendEntry(ENTRY, { hash }); // each time, since a fork copies only its own branch
  });
  pi.on("context_with_system", ({ messages }) => {
    for (const { content } of messages.filter(({ role }) => role === "custom")) {
      const parts = typeof content === "string" ? [{ text: content }] : content;
      for (const { text } of parts) hashes.add(hashOf(text ?? ""));
    }
  });
  return { hashes, includes: (text) => hashes.has(hashOf(text)) };
}

function hashOf(text) {
  const sent = text.replace(/\p{Surrogate}/gu, ""); // pi leaves out those that have no pair
  return createHash("sha256").update(sent).digest("hex").slice(0, HASH_DIGITS);
}
