/** One HTTP client under every provider's, since they differ over proxies, timeouts and errors. */

import { EnvHttpProxyAgent, fetch } from "undici";

interface Refusal {
  status: number;
  retryAfter: string | null;
  body: string;
}

let refusal: Refusal | undefined;

/** Return the HTTP error that the latest request got, once. Clients drop headers and bodies. */
export function takeRefusal(): Refusal | undefined {
  const taken = refusal;
  refusal = undefined;
  return taken;
}

export function connect(seconds: number): void {
  // These timeouts are for each read, which a server that drips never lets pass.
  const dispatcher = new EnvHttpProxyAgent({ headersTimeout: 0, bodyTimeout: 0 });
  const dispatched: typeof fetch = async (url, options) => {
    const whole = new AbortController();
    const late = new Error(`no whole answer came in ${seconds} s`);
    setTimeout(() => whole.abort(late), seconds * 1000);
    options?.signal?.addEventListener("abort", () => whole.abort(options.signal?.reason));
    refusal = undefined;
    const response = await fetch(url, { ...options, dispatcher, signal: whole.signal });
    if (!response.ok) {
      const { status, headers } = response;
      const body = await response.clone().text();
      refusal = { status, retryAfter: headers.get("retry-after"), body };
    }
    return response;
  };
  Object.assign(globalThis, { fetch: dispatched });
}
