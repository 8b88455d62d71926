// The REST routes. The values of rows are asked for as text, since a double would round bigints and numerics.

/** A request that was refused, or that has no `status` because no answer of Riffle's came. */
export class Problem extends Error {
  constructor({code, detail, position, statement, results}, status) {
    super(code ? `ERROR ${code}: ${detail}` : detail);
    Object.assign(this, {code, position, statement, results, status});
  }
}

const READ_MILLIS = 60_000;

async function call(path, parameters = {}, options = {signal: AbortSignal.timeout(READ_MILLIS)}) {
  // The page's own address may hold a name and a token, which a request must not.
  const url = new URL(path, location.origin + location.pathname);
  url.search = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value != null));
  let response;
  let body;
  try {
    response = await fetch(url, options);
    const isJson = response.ok || response.headers.get('Content-Type')?.includes('problem+json');
    body = isJson ? await response.json() : null;
  } catch {
    throw new Problem({detail: 'The server does not answer.'});
  }
  if (response.ok) {
    return body;
  }
  throw body
    ? new Problem(body, response.status)
    : new Problem({detail: `The server answers HTTP ${response.status}.`}, response.status < 500 ? response.status : undefined);
}

/** A browser sends a request again if its connection breaks. With a key, the server does not run the statements twice. */
export async function execute(sql, {signal, once = false} = {}) {
  const headers = {'Content-Type': 'application/json'};
  if (once) {
    headers['Idempotency-Key'] = crypto.getRandomValues(new Uint32Array(4)).join('-');
  }
  return (await call('v1/sql', {}, {method: 'POST', headers, signal, body: JSON.stringify({sql, values: 'text'})})).results;
}

const path = (kind, name) => `v1/${kind}/${encodeURIComponent(name)}`;

export const status = signal => call('v1/status', {}, {signal});

export const details = name => call(path('status', name));

/** Takes `views` or `sinks`. */
export const describe = (kind, name) => call(path(kind, name));

export const errors = (kind, name, parameters) => call(`${path(kind, name)}/errors`, parameters);

export const rows = (view, parameters) => call(`${path('views', view)}/rows`, {...parameters, _values: 'text'});

export const messages = (topic, parameters) => call(`${path('topics', topic)}/messages`, parameters);
