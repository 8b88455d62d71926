// Polls the catalog, and shows the view, table or sink that the address names.
import * as api from './api.js';
import {note} from './dom.js';
import {startEditor} from './editor.js';
import {SinkPanel, TablePanel} from './panels.js';
import {link, showCatalog} from './sidebar.js';
import {ViewPanel} from './view-panel.js';

const POLL_MILLIS = 1000;
const PANELS = {views: ViewPanel, tables: TablePanel, sinks: SinkPanel};

let catalog;
let open = {};
let polling = false;

function chosen() {
  const all = Object.keys(PANELS).flatMap(kind => catalog[kind].map(item => ({kind, item})));
  return (location.hash ? all.find(({kind, item}) => link(kind, item.name) === location.hash) : all[0]) ?? {};
}

function render() {
  const {kind, item} = chosen();
  showCatalog(catalog, item);
  // A replaced view has other columns and another plan, so it gets a new panel.
  const identity = JSON.stringify([kind, item?.name, item?.sql, item?.columns, !location.hash && !item]);
  if (identity !== open.identity) {
    open.panel?.close();
    open = {identity, panel: item && new PANELS[kind](item)};
    document.getElementById('detail').replaceChildren(open.panel?.node ?? note(location.hash
      ? 'There is no such view, table or sink.'
      : 'Start with CREATE TABLE, then CREATE MATERIALIZED VIEW.'));
  }
  open.panel?.update(item, catalog);
}

async function poll() {
  if (polling || document.hidden) {
    return;
  }
  polling = true;
  const connection = document.getElementById('connection');
  try {
    catalog = await api.catalog();
    render();
    connection.textContent = '';
  } catch (error) {
    connection.textContent = `${error.message} Trying again…`;
  } finally {
    polling = false;
  }
}

// A policy in a meta element cannot forbid framing, by which another site could trick a user into running SQL.
if (window.top === window) {
  startEditor(poll);
  window.addEventListener('hashchange', () => catalog && render());
  document.addEventListener('visibilitychange', () => catalog && render());
  setInterval(poll, POLL_MILLIS);
  poll();
} else {
  document.body.replaceChildren(note('The console does not run in a frame.'));
}
