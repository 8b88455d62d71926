import {element} from './dom.js';
import {clip, counted, isNumeric} from './format.js';

const WRAPPED_LENGTH = 40;
const FOLDED_LENGTH = 200;

/**
 * A table. A column has a `name`, a `type` and perhaps a `heading` to show for the name, and a row is an array of texts, nulls and
 * nodes. The rows whose index passes `isFresh` are marked.
 */
export function grid(columns, rows, isFresh = () => false) {
  const kinds = columns.map(column => (isNumeric(column.type) ? 'number' : 'text'));
  const heading = (column, place) => element('th', {class: kinds[place], title: column.type, scope: 'col'}, column.heading ?? column.name);
  const cell = (value, place) => element('td', {class: value === null ? `${kinds[place]} null` : kinds[place]}, content(value));
  return element('table', {},
    element('thead', {}, element('tr', {}, columns.map(heading))),
    element('tbody', {}, rows.map((row, index) => element('tr', isFresh(index) ? {class: 'fresh'} : {}, row.map(cell)))));
}

/** Columns from their names and types. */
export const columnsOf = types => Object.entries(types).map(([name, type]) => ({name, type}));

function content(value) {
  if (value instanceof Node) {
    return value;
  }
  const text = value === null ? 'NULL' : String(value ?? '');
  if (text.length > FOLDED_LENGTH || text.split('\n').length > 4) {
    return element('details', {class: 'long'},
      element('summary', {title: counted(text.length, 'character')}, clip(text.replace(/\s+/g, ' '), FOLDED_LENGTH / 2)),
      element('div', {}, text));
  }
  return text.length > WRAPPED_LENGTH ? element('div', {class: 'long'}, text) : text;
}

export const scroller = (...children) => element('div', {class: 'scroller', tabindex: 0}, ...children);

/** The key or the value of a message, or the value of a header. Bytes that are no text are shown as `bytea` is. */
export function part(holder, name) {
  const encoded = holder[`${name}_base64`];
  return encoded === undefined
    ? holder[name]
    : `\\x${[...atob(encoded)].map(byte => byte.charCodeAt(0).toString(16).padStart(2, '0')).join('')}`;
}

export const headersOf = message => message.headers?.map(header => `${header.name}: ${part(header, 'value') ?? 'NULL'}`).join('\n');
