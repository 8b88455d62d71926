import * as api from './api.js';
import {Chart} from './chart.js';
import {badge, card, element, figures, note, problem, show} from './dom.js';
import {bytes, count, quoted} from './format.js';
import {grid, scroller} from './grid.js';
import {LiveRows} from './live-rows.js';
import {drawPlan, parsePlan} from './plan.js';

const ERROR_COLUMNS = Object.entries({code: 'text', detail: 'text', topic: 'text', partition: 'integer', offset: 'bigint'})
  .map(([name, type]) => ({name, type}));

/** All about one view. */
export class ViewPanel {
  #summary = element('div', {class: 'summary'});
  #rows = new LiveRows();
  #lag = new Chart('Lag in messages', '#c2700a');
  #throughput = new Chart('Row changes per second', '#0b7f8c');
  #plan = element('div', {id: 'plan', tabindex: 0});
  #errors = scroller();
  #errorsNote = element('div');
  #planNodes;
  #before = {changeCount: null};
  #loading = false;

  constructor(view) {
    this.node = element('div', {}, this.#summary, element('div', {class: 'columns'},
      element('div', {},
        card('Rows', this.#rows.node),
        element('div', {class: 'pair'}, this.#lag.node, this.#throughput.node),
        card('Errors', element('div', {id: 'errors'}, this.#errors, this.#errorsNote)),
        card('Definition', element('pre', {}, view.sql))),
      card('Plan', this.#plan)));
  }

  update(view) {
    show(this.#summary,
      element('h2', {}, view.name),
      badge(view.state),
      figures({
        Rows: count(view.row_count),
        Lag: count(view.lag_messages),
        State: bytes(view.state_bytes),
        Epoch: view.epoch,
        Key: view.key.join(', ') || null,
      }),
      view.failure && problem(view.failure),
      view.replacement && note(`A new definition is ${view.replacement.state.replace('_', ' ')}: `
        + (view.replacement.failure ?? `lag ${count(view.replacement.lag_messages)}`)));
    this.#rows.update(view);
    this.#plot(view);
    if (!this.#loading) {
      this.#loading = true;
      Promise.all([this.#showPlan(view), this.#showErrors(view)]).finally(() => (this.#loading = false));
    }
  }

  close() {
    [this.#rows, this.#lag, this.#throughput].forEach(part => part.close());
  }

  #plot(view) {
    const now = {seconds: Date.now() / 1000, changeCount: this.#rows.changeCount};
    const before = this.#before;
    // A poll out of turn would give a rate over too short a time.
    if (now.seconds - before.seconds < 0.5) {
      return;
    }
    const measured = now.changeCount !== null && before.changeCount !== null && now.changeCount >= before.changeCount;
    this.#lag.add(now.seconds, view.lag_messages == null ? null : Number(view.lag_messages));
    this.#throughput.add(now.seconds,
      measured ? (now.changeCount - before.changeCount) / (now.seconds - before.seconds) : null);
    this.#before = now;
  }

  async #showPlan(view) {
    try {
      this.#planNodes ??= parsePlan((await api.execute(`EXPLAIN MATERIALIZED VIEW ${quoted(view.name)}`))[0].rows.flat());
      show(this.#plan, drawPlan(this.#planNodes, view.arrangements));
    } catch (error) {
      show(this.#plan, problem(error.message));
    }
  }

  async #showErrors(view) {
    try {
      const {errors, error_count: total} = Number(view.error_count) > 0 ? await api.errors(view.name) : {errors: []};
      const rows = errors.map(error => ERROR_COLUMNS.map(column => error[column.name]));
      show(this.#errors, rows.length > 0 && grid(ERROR_COLUMNS, rows));
      show(this.#errorsNote,
        rows.length === 0 && note('None'),
        rows.length < Number(total) && note(`The first ${count(rows.length)} of ${count(total)}`));
    } catch (error) {
      show(this.#errorsNote, problem(error.message));
    }
  }
}
