// The REST routes. Every number arrives as the string of its digits, as a double would round bigints and numerics.

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

export function parse(json) {
  return JSON.parse(json.replace(STRING_OR_NUMBER, token => (token[0] === '"' ? token : `"${token}"`)));
}

export class Problem extends Error {
  constructor({code, detail, position}, status) {
    super(code ? `ERROR ${code}: ${detail}` : detail);
    this.position = Number(position ?? 0);
    this.status = status;
  }
}

async function call(path, options) {
  let response;
  let body;
  try {
    response = await fetch(path, options);
    body = await response.text();
  } catch {
    throw new Problem({detail: 'The server does not answer.'});
  }
  if (response.ok) {
    return parse(body);
  }
  const coded = response.headers.get('Content-Type')?.includes('problem+json');
  throw new Problem(coded ? parse(body) : {detail: `The server answers HTTP ${response.status}.`}, response.status);
}

export async function execute(sql) {
  const headers = {'Content-Type': 'application/json'};
  return (await call('v1/sql', {method: 'POST', headers, body: JSON.stringify({sql})})).results;
}

export const viewPath = name => `v1/views/${encodeURIComponent(name)}`;

export const firstRows = (view, limit) => call(`${viewPath(view)}/rows?_limit=${limit}`);

export const errors = view => call(`${viewPath(view)}/errors`);

export async function catalog() {
  const [views, [tables], sinks] = await Promise.all([
    call('v1/views'),
    execute('SHOW TABLES'),
    call('v1/sinks').catch(error => (error.status === 404 ? [] : Promise.reject(error))),
  ]);
  return {views, tables: tables.rows.map(([name, sql]) => ({name, sql})), sinks};
}
