// What is shown of a table and of a sink. Like a view's panel, each has a node, update and close.
import {badge, card, element, figures, problem, show} from './dom.js';
import {bytes, count} from './format.js';
import {grid} from './grid.js';

export class TablePanel {
  #summary = element('div', {class: 'summary'});

  constructor(table) {
    const columns = grid(
      [{name: 'name', type: 'text'}, {name: 'type', type: 'text'}],
      table.columns.map(column => [column.name, column.type]));
    this.node = element('div', {}, this.#summary,
      card('Columns', element('div', {id: 'columns'}, columns)),
      card('Definition', element('pre', {}, table.sql)));
  }

  update(table) {
    show(this.#summary,
      element('h2', {}, table.name),
      table.state && badge(table.state),
      figures({
        ...table.topic && {Topic: table.topic, Messages: count(table.message_count)},
        ...table.state && {Rows: count(table.row_count), Lag: count(table.lag_messages), State: bytes(table.state_bytes)},
      }),
      table.failure && problem(table.failure));
  }

  close() {}
}

export class SinkPanel {
  #summary = element('div', {class: 'summary'});

  constructor(sink) {
    this.node = element('div', {}, this.#summary, card('Definition', element('pre', {}, sink.sql)));
  }

  update(sink, catalog) {
    show(this.#summary,
      element('h2', {}, sink.name),
      badge(sink.state),
      figures({
        'View': sink.view,
        'Writes': sink.options.topic ?? sink.options.iceberg_table,
        'Epoch': sink.epoch,
        'Epoch of the view': catalog.views.find(view => view.name === sink.view)?.epoch,
        'Data files': sink.data_file_count == null ? null : count(sink.data_file_count),
        'Metadata': sink.metadata_location,
      }),
      sink.failure && problem(sink.failure));
  }

  close() {}
}
