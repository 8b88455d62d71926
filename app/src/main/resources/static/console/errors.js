import * as api from './api.js';
import {button, element, note, problem, select, show} from './dom.js';
import {count, counted, quoted, time} from './format.js';
import {columnsOf, grid, headersOf, part, scroller} from './grid.js';
import {Reader} from './reader.js';

const PAGE_ERRORS = 25;
const COLUMNS = columnsOf({'time (UTC)': 'timestamptz', 'cause': 'text', 'message': 'text', 'topic': 'text', 'partition': 'integer', 'offset': 'bigint'});
const KINDS = [['', 'All errors'], ['acknowledged=false', 'Not acknowledged'], ['topic.is=not_null', 'Of messages'], ['topic.is=null', 'Of expressions']];

function row(error) {
  const labels = [part(error, 'key') != null && `key: ${part(error, 'key')}`, headersOf(error)].filter(Boolean);
  return [
    [time(error.timestamp)?.replace(' ', '\n'), error.acknowledged && 'acknowledged'].filter(Boolean).join('\n'),
    `${error.count > 1 ? `${count(error.count)} × ` : ''}${error.code}: ${error.detail}`,
    labels.length === 0 ? part(error, 'value') : [part(error, 'value') ?? 'NULL', ...labels].join('\n'),
    error.topic ?? '',
    error.partition ?? '',
    error.offset ?? '',
  ];
}

/** The errors of a view or a sink, the newest first. */
export class Errors {
  #relation;
  #kind = select('Which errors', KINDS);
  #search = element('input', {'type': 'search', 'placeholder': 'Search causes and messages', 'aria-label': 'Search causes and messages'});
  #acknowledge = button('Acknowledge all', () => this.#acknowledgeAll());
  #table = scroller();
  #footer = element('div');
  #newer = button('Newer', () => this.#turn(this.#cursors.slice(0, -1)));
  #older = button('Older', () => this.#turn([...this.#cursors, this.#following]));
  #listing;
  #none = note('None');
  #reader = new Reader(query => api.errors(this.#relation.section, this.#relation.name, query), outcome => this.#draw(outcome));
  #cursors = [];
  #following;

  constructor() {
    this.#acknowledge.classList.add('end');
    this.#listing = element('div', {hidden: ''},
      element('div', {class: 'controls'}, this.#kind, this.#search, this.#acknowledge),
      this.#table,
      element('div', {class: 'pager'}, this.#footer, this.#newer, this.#older));
    this.node = element('div', {id: 'errors'}, this.#none, this.#listing);
    [this.#kind, this.#search].forEach(control => control.addEventListener('input', () => this.#turn([])));
  }

  update(relation, catalog) {
    this.#relation = relation;
    this.#none.textContent = relation.error_count === 0 ? 'None' : 'Not known until it can be read';
    this.#none.hidden = relation.error_count > 0;
    this.#listing.hidden = !this.#none.hidden;
    this.#acknowledge.disabled = !relation.unacknowledged_error_count;
    if (!relation.error_count) {
      show(this.#table);
    } else if (!catalog.isStale) {
      this.#turn(this.#cursors);
    }
  }

  #turn(cursors) {
    this.#cursors = cursors;
    this.#reader.want(
      {...Object.fromEntries(new URLSearchParams(this.#kind.value)), _search: this.#search.value || null, _cursor: cursors.at(-1), _limit: PAGE_ERRORS},
      [this.#relation.epoch, this.#relation.error_count, this.#relation.unacknowledged_error_count]);
  }

  #draw({answer, error}) {
    this.#following = answer?.next;
    this.#newer.disabled = this.#cursors.length === 0;
    this.#older.disabled = !this.#following;
    show(this.#table, answer?.errors.length > 0 && grid(COLUMNS, answer.errors.map(row)));
    show(this.#footer, error ? problem(error.message) : note(
      answer.errors.length === 0 ? 'None matches' : `Page ${this.#cursors.length + 1}`,
      `; ${counted(answer.error_count, 'error')} in all, ${count(this.#relation.unacknowledged_error_count)} not acknowledged`));
  }

  async #acknowledgeAll() {
    try {
      await api.execute(`ALTER ${this.#relation.kind === 'sink' ? 'SINK' : 'MATERIALIZED VIEW'} ${quoted(this.#relation.name)} ACKNOWLEDGE ERRORS`);
    } catch (error) {
      show(this.#footer, problem(error.message));
    }
  }
}
