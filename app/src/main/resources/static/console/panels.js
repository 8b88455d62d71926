// What is shown of a table and of a sink. Like a view's panel, each has a node, update and close.
import {execute} from './api.js';
import {badge, card, element, figures, problem, show} from './dom.js';
import {count, quoted} from './format.js';
import {grid} from './grid.js';

export class TablePanel {
  constructor(table) {
    const columns = element('div', {id: 'columns'});
    this.node = element('div', {},
      element('div', {class: 'summary'}, element('h2', {}, table.name)),
      card('Columns', columns),
      card('Definition', element('pre', {}, table.sql)));
    execute(`SELECT * FROM ${quoted(table.name)} WHERE false`).then(
      ([result]) => show(columns, grid(
        [{name: 'name', type: 'text'}, {name: 'type', type: 'text'}],
        result.columns.map(column => [column.name, column.type]))),
      error => show(columns, problem(error.message)));
  }

  update() {}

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
        'Epoch': sink.epoch,
        'Epoch of the view': catalog.views.find(view => view.name === sink.view)?.epoch,
        'Data files': sink.data_file_count == null ? null : count(sink.data_file_count),
        'Metadata': sink.metadata_location,
      }),
      sink.failure && problem(sink.failure));
  }

  close() {}
}
