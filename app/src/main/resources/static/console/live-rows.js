import * as api from './api.js';
import {button, element, note, onClickOf, problem, select, show} from './dom.js';
import {count} from './format.js';
import {grid, scroller} from './grid.js';
import {Reader} from './reader.js';

const PAGE_ROWS = 100;
/** By the suffix of its parameter, how each kind of filter reads. */
const TESTS = {'': '=', '.gt': '>', '.gte': '≥', '.lt': '<', '.lte': '≤', '.in': 'in', '.is': 'is'};
const EXAMPLES = {'.in': 'a,b,c', '.is': 'null or not_null'};

/** One page of a view's rows, read again at each new epoch. The server filters and sorts, so the order is the view's own. */
export class LiveRows {
  #name;
  #columns;
  #column;
  #test = select('Test', Object.entries(TESTS));
  #value = element('input', {'aria-label': 'Value', 'placeholder': 'value'});
  #chips = element('span', {class: 'chips'});
  #table = scroller();
  #footer = element('div', {}, note('Waiting for the view…'));
  #previous = button('Previous', () => this.#turnTo(this.#page - 1));
  #next = button('Next', () => this.#turnTo(this.#page + 1));
  #reader = new Reader(query => api.rows(this.#name, query), (outcome, query) => this.#draw(outcome, query));
  #filters = new Map();
  #order;
  #page = 0;
  #shown;
  #view;
  #whyStill;

  constructor(name, columns) {
    this.#name = name;
    this.#columns = columns;
    this.#column = select('Column', columns.map(column => [column.name, column.name]));
    this.#previous.disabled = this.#next.disabled = true;
    this.node = element('div', {id: 'live'},
      element('div', {class: 'controls'}, this.#column, this.#test, this.#value, button('Filter', () => this.#filter()), this.#chips),
      this.#table,
      element('div', {class: 'pager'}, this.#footer, this.#previous, this.#next));
    this.#value.addEventListener('keydown', event => event.key === 'Enter' && this.#filter());
    this.#test.addEventListener('change', () => (this.#value.placeholder = EXAMPLES[this.#test.value] ?? 'value'));
    onClickOf(this.#chips, 'filter', parameter => {
      this.#filters.delete(parameter);
      this.#turnTo(0);
    });
    onClickOf(this.#table, 'sort', column => {
      const was = this.#order?.column === column && this.#order.direction;
      this.#order = was === 'desc' ? undefined : {column, direction: was ? 'desc' : 'asc'};
      this.#turnTo(0);
    });
  }

  update(view, catalog) {
    this.#view = view;
    this.#whyStill = catalog.isStale ? 'the server does not answer'
      : catalog.kafkaFailure ? 'Kafka is away'
        : ['paused', 'failing', 'waiting', 'starting'].includes(view.state) && `the view is ${view.state}`;
    this.#describe();
    if (!catalog.isStale && view.epoch > 0) {
      this.#read();
    }
  }

  #filter() {
    const [column, test, value] = [this.#column, this.#test, this.#value].map(control => control.value);
    this.#filters.set(column + test, {value, text: `${column} ${TESTS[test]} ${value}`});
    this.#value.value = '';
    this.#turnTo(0);
  }

  #turnTo(page) {
    this.#page = Math.max(0, page);
    show(this.#chips, [...this.#filters].map(([parameter, {text}]) =>
      element('button', {'class': 'chip', 'type': 'button', 'title': 'Remove this filter', 'data-filter': parameter}, text)));
    this.#read();
  }

  #read() {
    this.#reader.want({
      ...Object.fromEntries([...this.#filters].map(([parameter, {value}]) => [parameter, value])),
      _order: this.#order && `"${this.#order.column.replace(/["\\]/g, '\\$&')}.${this.#order.direction}"`,
      _skip: this.#page * PAGE_ROWS || null,
      _limit: PAGE_ROWS,
    }, this.#view.epoch);
  }

  #draw({answer, error}, query) {
    const rows = answer?.rows.map(row => this.#columns.map(column => row[column.name])) ?? [];
    const keys = rows.map(row => JSON.stringify(row));
    const before = this.#shown?.query === query && !this.#shown.error ? new Set(this.#shown.keys) : null;
    const headed = this.#columns.map(column => ({...column, heading: element('button',
      {'type': 'button', 'data-sort': column.name, 'data-direction': this.#order?.column === column.name ? this.#order.direction : null},
      column.name)}));
    show(this.#table, grid(headed, rows, index => before && !before.has(keys[index])));
    if (!before) {
      this.#table.scrollTop = 0;
    }
    this.#shown = {query, keys, error, epoch: answer?.epoch};
    this.#previous.disabled = this.#page === 0;
    this.#next.disabled = !answer?.next;
    this.#describe();
  }

  #describe() {
    if (this.#shown) {
      const {query, keys, error, epoch} = this.#shown;
      const range = keys.length === 0 ? 'No rows' : `Rows ${count(query._skip + 1)}–${count(query._skip + keys.length)}`;
      const total = this.#filters.size > 0 || keys.length === 0 ? '' : ` of ${count(this.#view.row_count)}`;
      show(this.#footer, error
        ? problem(error.message)
        : note(`${range}${total} at epoch ${epoch}, ${this.#whyStill ? `standing still: ${this.#whyStill}` : 'live'}`));
    }
  }
}
