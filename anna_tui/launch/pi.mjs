// anna's extension for pi. pi.py gives it the addresses of one run.

import { addHooks } from "../hooks/pi.mjs";
import { routeRequests } from "./pi_requests.mjs";
import { watchUntyped } from "./pi_untyped.mjs";

export default function extend(pi, { proxy, hooks, mcp }) {
  const untyped = watchUntyped(pi);
  if (proxy) routeRequests(pi, proxy, untyped);
  if (hooks) addHooks(pi, hooks, untyped);
  if (mcp) {
    const { name, ...server } = mcp;
    pi.registerMcpServer(name, { ...server, exposure: "direct" }); // any other would switch a tool of pi's on
  }
}
