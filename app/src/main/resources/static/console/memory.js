// The draft and the history, which the browser keeps. If it will not, as when its storage is full, the editor goes on without.

const MOST_STATEMENTS = 100;
const LONGEST_STATEMENT = 20_000;

function load(key) {
  try {
    return JSON.parse(localStorage.getItem(`riffle.${key}`));
  } catch {
    return null;
  }
}

function save(key, value) {
  try {
    localStorage.setItem(`riffle.${key}`, JSON.stringify(value));
  } catch {
    // Only the memory of it is lost.
  }
}

export const draft = () => load('draft');

export const saveDraft = text => save('draft', text);

/** The newest first. */
export const history = () => load('history') ?? [];

export function remember(sql) {
  if (sql.trim() !== '' && sql.length <= LONGEST_STATEMENT) {
    save('history', [sql, ...history().filter(other => other !== sql)].slice(0, MOST_STATEMENTS));
  }
}

export const forgetHistory = () => save('history', []);
