import {badge, element, note, show} from './dom.js';
import {bytes, count, counted} from './format.js';

const SUMMARIES = {
  views: view => [
    `${counted(view.row_count, 'row')} · ${bytes(view.state_bytes)} · lag ${count(view.lag_messages)}`,
    Number(view.error_count) > 0 && element('span', {class: 'problem'}, ` · ${counted(view.error_count, 'error')}`),
  ],
  tables: table => [!table.state
    ? table.message_count != null && counted(table.message_count, 'message')
    : `${counted(table.row_count, 'row')} · ${bytes(table.state_bytes)} · lag ${count(table.lag_messages)}`],
  sinks: sink => [`from ${sink.view}`, sink.data_file_count != null && ` · ${counted(sink.data_file_count, 'file')}`],
};

export const link = (kind, name) => `#${kind}/${encodeURIComponent(name)}`;

/** Keeps each link while its figures change, so that a poll cannot swallow a click or take the focus. */
export function showCatalog(catalog, chosen) {
  const nav = document.getElementById('catalog');
  show(nav, nav.dataset.names === names(catalog) ? [...nav.childNodes] : outline(catalog));
  nav.dataset.names = names(catalog);
  const links = [...nav.querySelectorAll('a')];
  for (const [kind, summarize] of Object.entries(SUMMARIES)) {
    for (const item of catalog[kind]) {
      const anchor = links.shift();
      anchor.setAttribute('aria-current', item === chosen);
      show(anchor,
        element('strong', {}, item.name), item.state && badge(item.state), element('small', {}, summarize(item)));
    }
  }
}

const names = catalog => JSON.stringify(Object.keys(SUMMARIES).map(kind => catalog[kind].map(item => item.name)));

function outline(catalog) {
  return Object.keys(SUMMARIES).flatMap(kind => [
    element('h2', {}, kind),
    ...catalog[kind].map(item => element('a', {href: link(kind, item.name)})),
    catalog[kind].length === 0 && note('None yet'),
  ]);
}
