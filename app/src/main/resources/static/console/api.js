// The REST routes. Every number arrives as the string of its digits, as a double would round bigints and numerics.

const TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*|[^"\d-]/g;

/** Arrays and objects that lie within `cellDepth` others are values of columns, and arrive as their text too. */
export function parse(json, cellDepth = Infinity) {
  let depth = 0;
  let cellStart;
  return JSON.parse(json.replace(TOKEN, (token, at) => {
    if ('[{'.includes(token) && depth++ === cellDepth) {
      cellStart = at;
    } else if (']}'.includes(token) && --depth === cellDepth) {
      return JSON.stringify(json.slice(cellStart, at + 1));
    }
    return depth > cellDepth ? '' : /^[-\d]/.test(token) ? `"${token}"` : token;
  }));
}

export class Problem extends Error {
  constructor({code, detail, position}, status) {
    super(code ? `ERROR ${code}: ${detail}` : detail);
    this.position = Number(position ?? 0);
    this.status = status;
  }
}

async function call(path, options, cellDepth) {
  let response;
  let body;
  try {
    response = await fetch(path, options);
    body = await response.text();
  } catch {
    throw new Problem({detail: 'The server does not answer.'});
  }
  if (response.ok) {
    return parse(body, cellDepth);
  }
  const coded = response.headers.get('Content-Type')?.includes('problem+json');
  throw new Problem(coded ? parse(body) : {detail: `The server answers HTTP ${response.status}.`}, response.status);
}

export async function execute(sql) {
  const headers = {'Content-Type': 'application/json'};
  return (await call('v1/sql', {method: 'POST', headers, body: JSON.stringify({sql})}, 5)).results;
}

export const viewPath = name => `v1/views/${encodeURIComponent(name)}`;

export const firstRows = (view, limit) => call(`${viewPath(view)}/rows?_limit=${limit}`, {}, 3);

export const errors = view => call(`${viewPath(view)}/errors`);

export async function catalog() {
  const [views, tables, sinks] = await Promise.all(['views', 'tables', 'sinks'].map(kind => call(`v1/${kind}`)));
  return {views, tables, sinks};
}
