// Polls the server's status, and shows the page that the address names. A page has a `node`, `update(catalog)`, and perhaps `close()`.
import * as api from './api.js';
import {Catalog} from './catalog.js';
import {note} from './dom.js';
import {Editor} from './editor.js';
import {Overview} from './overview.js';
import {RelationPage} from './relation-page.js';
import {showCatalog} from './sidebar.js';
import {TopicPage, TopicsPage} from './topics.js';

const POLL_MILLIS = 1000;
/** A server that has frozen keeps its connections, so only its silence tells. While Kafka is silent an answer takes two seconds. */
const SILENT_MILLIS = 4000;
const GIVE_UP_MILLIS = 15_000;

const catalog = new Catalog();
const detail = document.getElementById('detail');
const connection = document.getElementById('connection');
let editor;
let open = {};
let hasHeard = false;
let polling = false;

/** The section and the name in the address. One that was typed may be escaped otherwise than a link's, or wrongly. */
function address() {
  const [, section, name] = /^#?([^/]*)\/?(.*)$/s.exec(location.hash);
  try {
    return [section, decodeURIComponent(name)];
  } catch {
    return [section, name];
  }
}

/** What tells a page from others, and what makes it. */
function chosen() {
  const [section, name] = address();
  const relation = catalog.byName.get(name);
  if (section === '') {
    return ['', () => new Overview()];
  } else if (section === 'topics') {
    return [location.hash, () => (name === '' ? new TopicsPage() : new TopicPage(name, editor))];
  }
  return relation?.section === section
    ? [relation.kind + relation.href, () => new RelationPage(relation, editor)]
    : ['none', () => ({node: note('There is no such view, table or sink.'), update() {}})];
}

function render() {
  if (!hasHeard || document.hidden) {
    return;
  }
  showCatalog(catalog);
  const [identity, make] = chosen();
  if (identity !== open.identity) {
    open.page?.close?.();
    open = {identity, page: make()};
    detail.replaceChildren(open.page.node);
  }
  open.page.update(catalog);
}

function warn(text) {
  if (connection.textContent !== text) {
    connection.textContent = text;
  }
  document.body.classList.toggle('stale', catalog.isStale);
  render();
}

function lose(cause) {
  catalog.lose();
  warn(`${cause} ${hasHeard ? 'What you see may be out of date. ' : ''}Trying again…`);
}

async function poll() {
  if (polling || document.hidden) {
    return;
  }
  polling = true;
  const silence = setTimeout(() => lose('The server does not answer.'), SILENT_MILLIS);
  const {status, error} = await api.status(AbortSignal.timeout(GIVE_UP_MILLIS)).then(found => ({status: found}), cause => ({error: cause}));
  clearTimeout(silence);
  polling = false;
  if (error) {
    lose(error.message);
  } else {
    hasHeard = true;
    catalog.take(status);
    warn(catalog.kafkaFailure ? `Kafka is away, so views stand still: ${catalog.kafkaFailure.replace(/^Kafka: /, '')}` : '');
  }
}

/** Results, or the place where the last page was left, may have pushed a page out of sight. */
function reveal() {
  render();
  window.scrollTo(0, 0);
  if (detail.getBoundingClientRect().top > window.innerHeight / 2) {
    detail.scrollIntoView();
  }
}

// A policy in a meta element cannot forbid framing, by which another site could trick a user into running SQL.
if (window.top === window) {
  editor = new Editor(catalog, poll);
  window.addEventListener('hashchange', reveal);
  document.getElementById('catalog').addEventListener('click', event => event.target.closest('[aria-current=true]') && reveal());
  document.getElementById('filter').addEventListener('input', event => {
    catalog.filter = event.target.value;
    render();
  });
  document.addEventListener('visibilitychange', poll);
  setInterval(poll, POLL_MILLIS);
  poll();
} else {
  document.body.replaceChildren(note('The console does not run in a frame.'));
}
