// What client.py is to a hook's command, for agents whose hooks are JavaScript. It runs in Node and in Bun.

import { connect } from "node:net";

const TIMEOUT_SECONDS = 0.3;

/**
 * Sends a hook's payload to `anna run`, and resolves to the answer, if one comes in time. It never rejects.
 *
 * It waits up to `patience` seconds for a space, which says that anna has started, and has taken any snapshot
 * that is due.
 */
export function callHook(path, agent, payload, { patience = 0 } = {}) {
  return new Promise((resolve) => {
    const body = JSON.stringify(payload);
    const connection = connect(path).setEncoding("utf8");
    let received = "";
    let timer;

    const giveUp = () => {
      clearTimeout(timer);
      connection.destroy();
      resolve(undefined);
    };
    const giveUpAfter = (seconds) => {
      clearTimeout(timer);
      timer = setTimeout(giveUp, seconds * 1000);
    };

    giveUpAfter(patience || TIMEOUT_SECONDS);
    connection.on("error", giveUp).on("close", giveUp);
    connection.on("data", (text) => {
      if (patience && !received) giveUpAfter(TIMEOUT_SECONDS);
      received += text;
      if (!received.endsWith("\n")) return;
      clearTimeout(timer);
      resolve(received);
      connection.end("+"); // only now does it count as given
    });
    connection.write(`${agent} ${Buffer.byteLength(body)}\n${body}`);
  })
    .then((answer) => answer && JSON.parse(answer))
    .catch(() => undefined);
}
