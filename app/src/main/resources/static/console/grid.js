import {element} from './dom.js';
import {isNumeric} from './format.js';

/** A table of rows, each an array. The rows whose index passes `isFresh` are marked. */
export function grid(columns, rows, isFresh = () => false) {
  const kinds = columns.map(column => (isNumeric(column.type) ? 'number' : 'text'));
  const heading = (column, place) => element('th', {class: kinds[place], title: column.type, scope: 'col'}, column.name);
  const cell = (value, place) =>
    element('td', {class: value === null ? `${kinds[place]} null` : kinds[place]}, String(value ?? 'NULL'));
  return element('table', {},
    element('thead', {}, element('tr', {}, columns.map(heading))),
    element('tbody', {}, rows.map((row, index) => element('tr', isFresh(index) ? {class: 'fresh'} : {}, row.map(cell)))));
}

export const scroller = (...children) => element('div', {class: 'scroller', tabindex: 0}, ...children);

/** Orders the values of a column, with NULL last. */
export function comparator(type) {
  const compare = isNumeric(type) ? compareNumbers : compareDirectly;
  return (left, right) => (left === null || right === null ? (left === null) - (right === null) : compare(left, right));
}

const compareDirectly = (left, right) => (left > right) - (left < right);

/** Doubles settle nearly every pair. The digits settle those that round to the same double. */
function compareNumbers(left, right) {
  if (left === 'NaN' || right === 'NaN') {
    return (left === 'NaN') - (right === 'NaN');
  }
  const rough = compareDirectly(Number(left), Number(right));
  if (rough !== 0 || !/^[-\d.]+$/.test(left + right)) {
    return rough;
  }
  const scale = Math.max(left.length, right.length);
  const scaled = digits => {
    const [whole, fraction = ''] = digits.split('.');
    return BigInt(whole + fraction.padEnd(scale, '0'));
  };
  return compareDirectly(scaled(left), scaled(right));
}
