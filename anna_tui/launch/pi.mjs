// anna's extension for pi. pi.py gives it the addresses of one run.

import { addHooks } from "../hooks/pi.mjs";
import { routeRequests } from "./pi_requests.mjs";

export default function extend(pi, { proxy, hooks, mcp }) {
  if (proxy) routeRequests(pi, proxy);
  if (hooks) addHooks(pi, hooks);
  if (mcp) {
    const { name, ...server } = mcp;
    pi.registerMcpServer(name, { ...server, exposure: "direct" }); // any other would switch a tool of pi's on
  }
}
