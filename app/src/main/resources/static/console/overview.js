import {isBehind, trouble} from './catalog.js';
import {badge, card, element, figures, note, show} from './dom.js';
import {bytes, count, counted, duration} from './format.js';
import {drawGraph, withInputs} from './graph.js';
import {columnsOf, grid, scroller} from './grid.js';

const DRAWN_RELATIONS = 40;
const LISTED_TROUBLES = 50;
const COLUMNS = columnsOf({name: 'text', state: 'text', lag: 'bigint', why: 'text'});

function why(relation) {
  return relation.failure ?? relation.waiting_for ?? [
    relation.unacknowledged_error_count > 0 && `${counted(relation.unacknowledged_error_count, 'error')} not acknowledged`,
    isBehind(relation) && `${duration(relation.freshness_seconds)} behind its input`,
  ].filter(Boolean).join('; ');
}

/** The first page: what needs attention, and how data flows. The filter of the list narrows it. */
export class Overview {
  node = element('div');

  update(catalog) {
    const matching = catalog.matching();
    const worstFirst = [...matching].sort((left, right) => trouble(right) - trouble(left));
    const troubled = worstFirst.filter(trouble);
    const drawn = withInputs(worstFirst, catalog, DRAWN_RELATIONS);
    const undrawn = matching.filter(relation => !drawn.has(relation)).length;
    const inSection = section => count(catalog.relations.filter(relation => relation.section === section).length);
    show(this.node,
      element('div', {class: 'summary'}, element('h2', {}, 'Overview'), figures({
        Views: inSection('views'),
        Tables: inSection('tables'),
        Sinks: inSection('sinks'),
        State: bytes(catalog.relations.reduce((sum, relation) => sum + (relation.state_bytes ?? 0), 0)),
        Instances: count(catalog.instances),
      })),
      element('div', {id: 'attention'}, troubled.length > 0 && card(`Needs attention · ${troubled.length}`,
        scroller(grid(COLUMNS, troubled.slice(0, LISTED_TROUBLES).map(relation =>
          [element('a', {href: relation.href}, relation.name), badge(relation.state), count(relation.lag_messages), why(relation)]))),
        troubled.length > LISTED_TROUBLES && note(`The worst ${LISTED_TROUBLES}. Filter the list to see others.`))),
      card('Data flow',
        undrawn > 0 && note(`${count(undrawn)} more are not drawn. Filter the list by name or state, or open one, to see them.`),
        catalog.relations.length === 0 && note('There is nothing yet. Pick one of your ', element('a', {href: '#topics'}, 'topics'),
          ' and make a table of it, and then CREATE MATERIALIZED VIEW.'),
        catalog.relations.length > 0 && matching.length === 0 && note('Nothing matches the filter.'),
        element('div', {id: 'graph', class: 'canvas'}, drawn.size > 0 && drawGraph(drawn))));
  }
}
