import {element, note, problem} from './dom.js';
import {count, counted} from './format.js';
import {grid, scroller} from './grid.js';

const SHOWN_ROWS = 1000;

function cause({detail, topic, partition, offset}) {
  return topic === null ? detail : `${detail} (topic ${topic}, partition ${partition}, offset ${offset})`;
}

/** What one statement gave. */
export function result({command, columns, rows, row_count: rowCount, error_count: errorCount, errors}) {
  const warning = errorCount > 0
    && problem(`${counted(errorCount, 'error')} in the input; the rows at fault are left out: ${cause(errors[0])}`);
  if (columns.length === 0) {
    const changed = ['INSERT', 'UPDATE', 'DELETE'].includes(command);
    return element('div', {}, note(changed ? `${command} ${count(rowCount)}` : command), warning);
  }
  if (command === 'EXPLAIN') {
    return scroller(element('pre', {class: 'lines'}, rows.join('\n')));
  }
  return element('div', {},
    scroller(grid(columns, rows.slice(0, SHOWN_ROWS))),
    note((rows.length > SHOWN_ROWS ? `The first ${count(SHOWN_ROWS)} of ` : '') + counted(rows.length, 'row')),
    warning);
}
