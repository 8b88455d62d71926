import * as api from './api.js';
import {link} from './catalog.js';
import {Chart} from './chart.js';
import {badge, button, card, element, figures, note, problem, show, warning} from './dom.js';
import {Errors} from './errors.js';
import {bytes, count, duration, percent, quoted} from './format.js';
import {drawGraph, withInputs, withReaders} from './graph.js';
import {columnsOf, grid, scroller} from './grid.js';
import {LiveRows} from './live-rows.js';
import {ALARMING_SHARE, drawPlan} from './plan.js';
import {Reader} from './reader.js';

const DRAWN_RELATIONS = 20;
const PARTITIONS = columnsOf({topic: 'text', partition: 'integer', read: 'bigint', end: 'bigint', lag: 'bigint'});

/** All about one table, view or sink. What does not apply to it is left out. */
export class RelationPage {
  #name;
  #summary = element('div', {class: 'summary'});
  #notices = element('div', {id: 'notices'});
  #rowsCard = element('div');
  #graph = element('div', {id: 'graph', class: 'canvas'});
  #plan = element('div');
  #facts = element('div');
  #errorsCard = element('div');
  #reader = new Reader(() => this.#read(), outcome => this.#take(outcome));
  #charts = [];
  #errors;
  #rows;
  #catalog;
  #details = {};
  /** What the route of views or of sinks adds. */
  #more = {};
  #failure;

  constructor(relation, editor) {
    this.#name = relation.name;
    if (relation.state) {
      this.#charts = [
        [new Chart('Lag in messages', '#c2700a'), now => now.lag_messages],
        [new Chart('Messages per second', '#5663b8'), now => now.messageRate],
        relation.kind !== 'table' && [new Chart('Row changes per second', '#0b7f8c'), now => now.rowRate],
      ].filter(Boolean);
    }
    const offers = [
      relation.kind !== 'sink' && ['Query', `SELECT * FROM ${quoted(relation.name)} LIMIT 100`],
      relation.kind === 'materialized_view' && ['Analyze', `EXPLAIN ANALYZE MATERIALIZED VIEW ${quoted(relation.name)}`],
    ].filter(Boolean).map(([label, sql]) => button(label, () => editor.offer(sql)));
    this.node = element('div', {},
      element('div', {class: 'head'}, this.#summary, offers),
      this.#notices,
      this.#rowsCard,
      element('div', {class: 'charts'}, this.#charts.map(([chart]) => chart.node)),
      this.#errorsCard,
      card('Data flow', this.#graph),
      element('div', {class: 'columns'}, this.#plan, this.#facts));
  }

  update(catalog) {
    this.#catalog = catalog;
    const relation = catalog.byName.get(this.#name);
    this.#charts.forEach(([chart, figure]) => chart.add(Date.now() / 1000, figure(relation) ?? null));
    if (!catalog.isStale) {
      this.#reader.want(this.#name, performance.now());
    }
    show(this.#graph, drawGraph(withInputs(withReaders(relation, catalog), catalog, DRAWN_RELATIONS), relation));
    this.#draw(relation);
  }

  close() {
    this.#charts.forEach(([chart]) => chart.close());
  }

  #read() {
    const {kind, section} = this.#catalog.byName.get(this.#name);
    return Promise.all([api.details(this.#name), ['materialized_view', 'sink'].includes(kind) ? api.describe(section, this.#name) : {}]);
  }

  #take({answer, error}) {
    const relation = this.#catalog.byName.get(this.#name);
    this.#failure = error?.message;
    if (relation && answer) {
      const hasNewColumns = JSON.stringify(answer[0].columns) !== JSON.stringify(this.#details.columns);
      [this.#details, this.#more] = answer;
      if (hasNewColumns && relation.kind === 'materialized_view') {
        this.#rows = new LiveRows(this.#name, this.#details.columns);
        this.#rowsCard.replaceChildren(card('Rows', this.#rows.node));
      }
      if (!this.#errors && relation.kind !== 'table' && this.#details.operators.length > 0) {
        this.#errors = new Errors();
        this.#errorsCard.replaceChildren(card('Errors', this.#errors.node));
      }
      this.#drawDetails(relation);
    }
    if (relation) {
      this.#draw(relation);
    }
  }

  #draw(relation) {
    const more = this.#more;
    show(this.#summary,
      element('h2', {}, relation.name),
      relation.state && badge(relation.state),
      figures({
        'Topic': relation.topic && element('a', {href: link('topics', relation.topic)}, relation.topic),
        'Iceberg table': more.options?.iceberg_table,
        'Data files': more.data_file_count == null ? null : count(more.data_file_count),
        ...relation.state && {
          Rows: relation.kind === 'sink' ? null : count(relation.row_count),
          Errors: relation.error_count == null ? null : count(relation.error_count),
          Lag: count(relation.lag_messages),
          Behind: relation.freshness_seconds == null ? 'unknown' : duration(relation.freshness_seconds),
          State: bytes(relation.state_bytes),
          Epoch: String(relation.epoch),
          Pool: relation.pool,
        },
      }));
    const hot = (this.#details.operators ?? []).flatMap(operator =>
      operator.hot_keys.filter(key => key.share >= ALARMING_SHARE).map(key => ({operator, key})));
    show(this.#notices,
      relation.failure && problem(relation.failure),
      this.#failure && !this.#catalog.isStale && problem(this.#failure),
      relation.waiting_for && warning(`Held back: ${relation.waiting_for}.`),
      more.outdated && warning(more.outdated),
      more.replacement && warning(`A new definition is ${more.replacement.state.replace('_', ' ')}: `,
        more.replacement.failure ?? `lag ${count(more.replacement.lag_messages)}`),
      hot.map(({operator, key}) => warning(`Hot key: ${percent(key.share)} of the rows of ${operator.operator} [${operator.id}] have ${key.key}.`)));
    this.#rows?.update(relation, this.#catalog);
    this.#errors?.update(relation, this.#catalog);
  }

  #drawDetails(relation) {
    const {operators, partitions, columns, sql} = this.#details;
    const more = this.#more;
    const furthestFirst = [...partitions].sort((left, right) => (right.lag_messages > 0) - (left.lag_messages > 0));
    show(this.#plan, operators.length > 0 && card('Plan, coloured by time', element('div', {id: 'plan', class: 'canvas', tabindex: 0}, drawPlan(operators))));
    this.#plan.classList.toggle('wide', this.#plan.querySelector('svg')?.width.baseVal.value > 500);
    show(this.#facts,
      card('Definition', element('pre', {}, sql),
        more.key?.length > 0 && note(`Stored by ${more.key.join(', ')}`),
        more.watermark_held_by && note(`Watermark ${more.watermark ?? 'unknown'}, held by ${more.watermark_held_by}`),
        more.metadata_location && note(`Metadata: ${more.metadata_location}`)),
      columns.length > 0 && relation.kind !== 'sink' && card('Columns', element('div', {id: 'columns'},
        scroller(grid(columnsOf({name: 'text', type: 'text'}), columns.map(column => [column.name, column.type]))))),
      partitions.length > 0 && card('Lag by partition', element('div', {id: 'partitions'}, scroller(grid(PARTITIONS, furthestFirst.map(each =>
        [each.topic, each.partition, count(each.current_offset), count(each.end_offset), count(each.lag_messages)]))))));
  }
}
