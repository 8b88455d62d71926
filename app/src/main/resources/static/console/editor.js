import {execute} from './api.js';
import {element, note, problem} from './dom.js';
import {count, counted} from './format.js';
import {grid, scroller} from './grid.js';

const SHOWN_ROWS = 1000;

/** The SQL editor and its results. */
export function startEditor(afterRun) {
  const button = document.getElementById('run');
  const results = document.getElementById('results');
  const timing = document.getElementById('timing');
  const editor = CodeMirror(document.getElementById('editor'), {
    mode: 'text/x-pgsql',
    value: 'SHOW VIEWS',
    lineNumbers: true,
    lineWrapping: true,
    screenReaderLabel: 'SQL',
    // Tab moves the focus, so that a keyboard can leave the editor.
    extraKeys: {'Ctrl-Enter': () => run(), 'Cmd-Enter': () => run(), 'Tab': false, 'Shift-Tab': false},
  });
  const clearMarks = () => editor.getAllMarks().forEach(mark => mark.clear());
  editor.on('change', clearMarks);
  button.addEventListener('click', () => run());

  async function run() {
    if (button.disabled) {
      return;
    }
    const text = editor.getValue();
    const [start, end] = editor.somethingSelected()
      ? ['from', 'to'].map(side => editor.indexFromPos(editor.getCursor(side)))
      : [0, text.length];
    const sql = text.slice(start, end);
    const began = performance.now();
    clearMarks();
    button.disabled = true;
    timing.textContent = 'Running…';
    try {
      results.replaceChildren(...(await execute(sql)).map(describe));
    } catch (error) {
      // The server counts code points, and the editor UTF-16 units.
      const place = error.position > 0 && editor.getValue() === text
        ? mark(start + [...sql].slice(0, error.position - 1).join('').length)
        : '';
      results.replaceChildren(problem(error.message + place));
    } finally {
      button.disabled = false;
      timing.textContent = `${count(Math.round(performance.now() - began))} ms`;
      afterRun();
    }
  }

  function mark(index) {
    const text = editor.getValue();
    const at = Math.max(0, Math.min(index, text.trimEnd().length - 1));
    const [word] = /^(?:[\p{L}\p{N}_$]+|.?)/su.exec(text.slice(at));
    const from = editor.posFromIndex(at);
    editor.markText(from, editor.posFromIndex(at + word.length), {className: 'at-fault'});
    editor.scrollIntoView(from);
    return ` (line ${from.line + 1}, column ${[...editor.getLine(from.line).slice(0, from.ch)].length + 1})`;
  }
}

function cause({detail, topic, partition, offset}) {
  return topic === null ? detail : `${detail} (topic ${topic}, partition ${partition}, offset ${offset})`;
}

function describe({command, columns, rows, row_count: rowCount, error_count: errorCount, errors}) {
  const warning = Number(errorCount) > 0
    && problem(`${counted(errorCount, 'error')} in the input; the rows at fault are left out: ${cause(errors[0])}`);
  if (columns.length === 0) {
    const changed = ['INSERT', 'UPDATE', 'DELETE'].includes(command);
    return element('div', {}, note(changed ? `${command} ${count(rowCount)}` : command), warning);
  }
  return element('div', {},
    scroller(grid(columns, rows.slice(0, SHOWN_ROWS))),
    note((rows.length > SHOWN_ROWS ? `The first ${count(SHOWN_ROWS)} of ` : '') + counted(rows.length, 'row')),
    warning);
}
