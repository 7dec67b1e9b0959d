/** One HTTP client under every provider's, since they differ over proxies and timeouts. */

import { EnvHttpProxyAgent, fetch } from "undici";

export function connect(seconds: number): void {
  const timeout = Math.ceil(seconds * 1000);
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: timeout, bodyTimeout: timeout });
  const dispatched: typeof fetch = (url, options) => fetch(url, { ...options, dispatcher });
  Object.assign(globalThis, { fetch: dispatched });
}
