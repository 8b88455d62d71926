import {execute} from './api.js';
import {Completion} from './completion.js';
import {element, note, onClickOf, problem, show} from './dom.js';
import {clip, count} from './format.js';
import * as memory from './memory.js';
import {result} from './results.js';

const CHANGING = /\b(insert|update|delete|create|alter|drop|comment)\b/i;

const byId = id => document.getElementById(id);

/** The SQL editor, its history and its results. */
export class Editor {
  #text;
  #completion;
  #afterRun;
  #running;

  constructor(catalog, afterRun) {
    this.#afterRun = afterRun;
    this.#completion = new Completion(catalog);
    this.#text = CodeMirror(byId('editor'), {
      mode: 'text/x-pgsql',
      value: memory.draft() ?? 'SHOW VIEWS',
      lineNumbers: true,
      lineWrapping: true,
      screenReaderLabel: 'SQL',
      extraKeys: {
        'Ctrl-Enter': () => this.#run(),
        'Cmd-Enter': () => this.#run(),
        'Ctrl-Space': () => this.#complete(true),
        // Tab moves the focus, so that a keyboard can leave the editor.
        'Tab': false,
        'Shift-Tab': false,
      },
    });
    this.#text.on('changes', () => {
      this.#clearMarks();
      memory.saveDraft(this.#text.getValue());
    });
    this.#text.on('inputRead', (text, change) => {
      const isInText = /string|comment/.test(text.getTokenTypeAt(text.getCursor()) ?? '');
      if (change.origin === '+input' && /^[\p{L}\p{N}_.]$/u.test(change.text[0].at(-1)) && !isInText) {
        this.#complete(false);
      }
    });
    byId('run').addEventListener('click', () => this.#run());
    byId('cancel').addEventListener('click', () => this.#running?.abort());
    byId('close-results').addEventListener('click', () => this.#showResults([]));
    byId('show-history').addEventListener('click', () => this.#showHistory(byId('history').hidden));
    onClickOf(byId('history'), 'sql', sql => this.offer(sql));
    onClickOf(byId('history'), 'forget', () => {
      memory.forgetHistory();
      this.#showHistory(true);
    });
  }

  /** Adds a statement below the draft and selects it, so that Run runs it alone. */
  offer(sql) {
    const draft = this.#text.getValue().trimEnd();
    const gap = draft === '' ? '' : `${draft.endsWith(';') ? '' : ';'}\n`;
    this.#text.replaceRange(gap + sql, this.#text.posFromIndex(draft.length), this.#text.posFromIndex(Infinity));
    this.#text.setSelection(this.#text.posFromIndex(draft.length + gap.length), this.#text.posFromIndex(Infinity));
    this.#showHistory(false);
    this.#text.focus();
    window.scrollTo(0, 0);
  }

  #complete(isAsked) {
    this.#text.showHint({hint: text => this.#completion.hint(text, isAsked), completeSingle: isAsked});
  }

  #clearMarks() {
    this.#text.getAllMarks().forEach(mark => mark.clear());
  }

  #showHistory(isShown) {
    byId('history').hidden = !isShown;
    byId('show-history').setAttribute('aria-expanded', isShown);
    const all = memory.history();
    show(byId('history'),
      all.map(sql => element('button', {'class': 'past', 'type': 'button', 'data-sql': sql}, clip(sql.replace(/\s+/g, ' '), 200))),
      all.length === 0
        ? note('The statements that you run are kept here, in this browser.')
        : element('button', {'class': 'plain', 'type': 'button', 'data-forget': ''}, 'Clear the history'));
  }

  #showResults(nodes) {
    byId('results').replaceChildren(...nodes);
    byId('close-results').hidden = nodes.length === 0;
  }

  async #run() {
    if (this.#running) {
      return;
    }
    const text = this.#text.getValue();
    const [start, end] = this.#text.somethingSelected()
      ? ['from', 'to'].map(side => this.#text.indexFromPos(this.#text.getCursor(side)))
      : [0, text.length];
    const sql = text.slice(start, end);
    const began = performance.now();
    this.#text.closeHint();
    this.#clearMarks();
    memory.remember(sql);
    this.#showHistory(false);
    this.#setRunning(new AbortController(), 'Running…');
    try {
      this.#showResults((await execute(sql, {signal: this.#running.signal, once: CHANGING.test(sql)})).map(result));
    } catch (error) {
      const cause = error.status && error.code !== '40003' ? this.#blame(error, sql, this.#text.getValue() === text ? start : null) : this.#unanswered(error, sql);
      this.#showResults([problem(cause), ...(error.results ?? []).map(result)]);
    } finally {
      this.#setRunning(undefined, `${count(performance.now() - began)} ms`);
      this.#completion.forget();
      this.#afterRun();
    }
  }

  #setRunning(request, timing) {
    this.#running = request;
    byId('run').disabled = Boolean(request);
    byId('cancel').hidden = !request;
    byId('timing').textContent = timing;
  }

  #unanswered(error, sql) {
    const cause = this.#running.signal.aborted ? 'Canceled.' : error.message.replace(/\.?$/, '.');
    return CHANGING.test(sql) ? `${cause} It may have run, wholly or in part: look before you run it again.` : cause;
  }

  /** Marks what is at fault, and returns the message with that place. Takes where the text that ran starts, if it is still there. */
  #blame(error, sql, start) {
    if (start === null || !(error.position || error.statement)) {
      return error.message;
    }
    // The server counts code points from 1, and the editor UTF-16 units from 0.
    const index = position => start + [...sql].slice(0, position - 1).join('').length;
    const text = this.#text.getValue();
    const at = Math.max(0, Math.min(index(error.position ?? error.statement.position), start + sql.trimEnd().length - 1));
    const until = error.position
      ? at + /^(?:[\p{L}\p{N}_$]+|.?)/su.exec(text.slice(at))[0].length
      : index(error.statement.position + error.statement.length);
    const from = this.#text.posFromIndex(at);
    this.#text.markText(from, this.#text.posFromIndex(until), {className: 'at-fault'});
    this.#text.scrollIntoView(from);
    const column = [...this.#text.getLine(from.line).slice(0, from.ch)].length + 1;
    return `${error.message.replace(/ \(line \d+, column \d+\)$/, '')} (line ${from.line + 1}, column ${column})`;
  }
}
