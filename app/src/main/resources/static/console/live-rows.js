import {firstRows, parse, viewPath} from './api.js';
import {element, note, problem, show} from './dom.js';
import {count, counted} from './format.js';
import {comparator, grid, scroller} from './grid.js';

const SHOWN_ROWS = 200;
/** A subscription starts with all of the view. A larger view than this is sampled at each poll instead. */
const FOLLOWED_ROWS = 20_000;
const FRAME_MILLIS = 200;

/** A view's rows as they change. They are drawn only between epochs, so never with half of a change. */
export class LiveRows {
  #table = scroller();
  #footer = element('div', {}, note('Waiting for the view…'));
  #rows = new Map();
  #fresh = new Set();
  #view;
  #source;
  #frame;
  #last;
  #sampling = false;

  node = element('div', {id: 'live'}, this.#table, this.#footer);
  /** The rows added and retracted since subscribing, or null while there is no subscription. */
  changeCount = null;

  /** Called at each poll, which is also when a broken subscription is made anew. */
  update(view) {
    this.#view = view;
    // A hidden tab gives up its subscription: a browser has only six connections to a host for all its tabs.
    if (document.hidden) {
      this.close();
    } else if (Number(view.row_count) > FOLLOWED_ROWS) {
      this.close();
      this.#sample();
    } else if (!this.#source && view.state !== 'starting') {
      this.#subscribe();
    }
  }

  close() {
    this.#source?.close();
    clearTimeout(this.#frame);
    this.#source = this.#frame = this.changeCount = null;
    this.#rows.clear();
    this.#fresh.clear();
  }

  #subscribe() {
    this.#source = new EventSource(`${viewPath(this.#view.name)}/changes`);
    this.#source.onmessage = message => this.#apply(parse(message.data, 4));
    this.#source.onerror = event => {
      this.close();
      const why = event.data ? parse(event.data).detail : 'the subscription broke off';
      show(this.#footer, problem(`Not live: ${why}. Trying again…`));
    };
  }

  #apply(event) {
    this.changeCount ??= 0;
    for (const {diff, row} of event.changes) {
      const values = this.#values(row);
      const key = JSON.stringify(values);
      const copies = (this.#rows.get(key)?.copies ?? 0) + Number(diff);
      if (copies === 0) {
        this.#rows.delete(key);
      } else {
        this.#rows.set(key, {key, values, copies});
      }
      if (!event.snapshot) {
        this.#fresh.add(key);
        this.changeCount += Math.abs(Number(diff));
      }
    }
    this.#last = event;
    if (event.complete) {
      this.#frame ??= setTimeout(() => this.#draw(), FRAME_MILLIS);
    }
  }

  #values(row) {
    return this.#view.columns.map(column => row[column.name]);
  }

  #draw() {
    this.#frame = null;
    if (!this.#last.complete) {
      return;
    }
    const comparators = this.#view.columns.map(column => comparator(column.type));
    const sorted = [...this.#rows.values()].sort((left, right) =>
      comparators.reduce((order, compare, place) => order || compare(left.values[place], right.values[place]), 0));
    const shown = sorted.slice(0, SHOWN_ROWS)
      .flatMap(row => Array(Math.min(row.copies, SHOWN_ROWS)).fill(row))
      .slice(0, SHOWN_ROWS);
    const total = sorted.reduce((sum, row) => sum + row.copies, 0);
    show(this.#table,
      grid(this.#view.columns, shown.map(row => row.values), index => this.#fresh.has(shown[index].key)));
    show(this.#footer, note((total > shown.length ? `The first ${shown.length} of ` : '')
      + `${counted(total, 'row')}, live, at epoch ${this.#last.epoch}`));
    this.#fresh.clear();
  }

  async #sample() {
    if (this.#sampling) {
      return;
    }
    this.#sampling = true;
    try {
      const {epoch, rows} = await firstRows(this.#view.name, SHOWN_ROWS);
      show(this.#table, grid(this.#view.columns, rows.map(row => this.#values(row))));
      show(this.#footer, note(`${rows.length} of ${count(this.#view.row_count)} rows at epoch ${epoch}, read each second`));
    } catch (error) {
      show(this.#footer, problem(error.message));
    } finally {
      this.#sampling = false;
    }
  }
}
