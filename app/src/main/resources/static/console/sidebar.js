import {badge, element, note, show} from './dom.js';
import {bytes, compact, counted} from './format.js';

function summary(relation) {
  if (!relation.state) {
    return relation.kind === 'view' ? 'not materialized' : `topic ${relation.topic}`;
  }
  return [
    relation.kind === 'sink' ? `from ${relation.reads[0]}` : `${compact(relation.row_count)} row${relation.row_count === 1 ? '' : 's'}`,
    relation.state_bytes > 0 && ` · ${bytes(relation.state_bytes)}`,
    ` · lag ${compact(relation.lag_messages)}`,
    relation.error_count > 0 && ' · ',
    relation.error_count > 0 && element('span',
      {class: relation.unacknowledged_error_count > 0 ? 'problem' : null}, counted(relation.error_count, 'error')),
  ];
}

export function showCatalog(catalog) {
  const entry = (href, isCurrent, ...children) => element('a', {href, 'aria-current': isCurrent}, children);
  const matching = catalog.matching();
  show(document.getElementById('catalog'),
    entry('#', !location.hash, element('strong', {}, 'Overview')),
    entry('#topics', location.hash.startsWith('#topics'), element('strong', {}, 'Topics')),
    ['views', 'tables', 'sinks'].map(section => {
      const relations = matching.filter(relation => relation.section === section);
      return element('div', {},
        element('h2', {}, section, relations.length > 0 && ` · ${relations.length}`),
        relations.map(relation => entry(relation.href, relation.href === location.hash,
          element('strong', {title: relation.name}, relation.name),
          relation.state && badge(relation.state),
          element('small', {}, summary(relation)))),
        relations.length === 0 && note(catalog.filter ? 'None matches' : 'None yet'));
    }));
}
