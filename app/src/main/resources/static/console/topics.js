// The topics of the cluster, and the messages of one, from which a table is a click away.
import * as api from './api.js';
import {link} from './catalog.js';
import {button, card, element, note, problem, show} from './dom.js';
import {count, literal, time} from './format.js';
import {columnsOf, grid, headersOf, part} from './grid.js';
import {Reader} from './reader.js';

const SHOWN_TOPICS = 200;
const PAGE_MESSAGES = 25;
const TOPICS = columnsOf({name: 'text', partitions: 'integer', messages: 'bigint', format: 'text', envelope: 'text', 'used by': 'text'});
const MESSAGES = columnsOf({'time (UTC)': 'timestamptz', 'partition': 'integer', 'offset': 'bigint', 'key': 'text', 'value': 'text', 'headers': 'text'});

const usersOf = (topic, catalog) => catalog.relations
  .filter(relation => relation.topic === topic)
  .map((relation, index) => [index > 0 && ', ', element('a', {href: relation.href}, relation.name)]);

export class TopicsPage {
  #search = element('input', {'type': 'search', 'placeholder': 'Filter by name', 'aria-label': 'Filter topics by name'});
  #table = element('div', {id: 'topics', class: 'canvas'}, note('Looking at the topics…'));
  #reader = new Reader(() => api.execute('SHOW TOPICS'), outcome => this.#draw(outcome));
  #looks = 0;
  #catalog;
  #outcome;

  constructor() {
    this.node = element('div', {},
      element('div', {class: 'summary'}, element('h2', {}, 'Topics')),
      element('section', {class: 'card'},
        element('div', {class: 'controls'}, this.#search, button('Refresh', () => this.#reader.want(++this.#looks))), this.#table));
    this.#search.addEventListener('input', () => this.#outcome && this.#draw(this.#outcome));
  }

  update(catalog) {
    this.#catalog = catalog;
    this.#reader.want(this.#looks);
  }

  #draw(outcome) {
    this.#outcome = outcome;
    if (outcome.error) {
      show(this.#table, problem(outcome.error.message));
      return;
    }
    const topics = outcome.answer[0].rows.filter(([name]) => name.toLowerCase().includes(this.#search.value.toLowerCase()));
    show(this.#table,
      grid(TOPICS, topics.slice(0, SHOWN_TOPICS).map(([name, partitions, messages, format, envelope]) => [
        element('a', {href: link('topics', name)}, name),
        partitions ?? 'unknown',
        count(messages),
        format ?? '',
        envelope ?? '',
        element('span', {}, usersOf(name, this.#catalog)),
      ])),
      topics.length === 0 && note('None'),
      topics.length > SHOWN_TOPICS && note(`The first ${SHOWN_TOPICS} of ${count(topics.length)}. Filter to see others.`));
  }
}

export class TopicPage {
  #topic;
  #users = element('div');
  #partition = element('input', {'type': 'number', 'min': 0, 'placeholder': 'All partitions', 'aria-label': 'Partition'});
  #older = button('Older', () => {
    this.#partition.value = this.#oldest.partition;
    this.#look(this.#oldest.offset);
  });
  #table = element('div', {id: 'messages', class: 'canvas'}, note('Reading…'));
  #reader = new Reader(({parameters}) => api.messages(this.#topic, parameters), outcome => this.#draw(outcome));
  #oldest;
  #catalog;

  constructor(topic, editor) {
    this.#topic = topic;
    const create = button('Create a table', () => editor.offer(`CREATE TABLE ${this.#tableName()} WITH (topic = ${literal(topic)})`));
    create.id = 'create-table';
    this.#older.title = 'Goes back within one partition';
    this.node = element('div', {},
      element('div', {class: 'head'}, element('div', {class: 'summary'}, element('h2', {}, topic), this.#users), create),
      card('Newest messages',
        element('div', {class: 'controls'}, this.#partition, button('Newest', () => this.#look()), this.#older), this.#table));
    this.#partition.addEventListener('input', () => this.#look());
    this.#look();
  }

  update(catalog) {
    this.#catalog = catalog;
    const users = usersOf(this.#topic, catalog);
    show(this.#users, users.length === 0 ? note('No table reads this topic, and no sink writes it') : note('Used by ', users));
  }

  /** Quoted, since it may be a keyword. */
  #tableName() {
    let name = this.#topic.toLowerCase().replace(/[^a-z0-9]+/g, '_');
    while (this.#catalog.byName.has(name)) {
      name += '_2';
    }
    return `"${name}"`;
  }

  #look(before) {
    this.#older.disabled = true;
    this.#reader.want({parameters: {partition: this.#partition.value || null, before, _limit: PAGE_MESSAGES}, at: performance.now()});
  }

  #draw({answer, error}) {
    const messages = answer?.messages ?? [];
    this.#oldest = messages.at(-1);
    this.#older.disabled = !this.#oldest?.offset || messages.some(message => message.partition !== this.#oldest.partition);
    show(this.#table, error ? problem(error.message) : messages.length === 0 ? note('No messages') : grid(MESSAGES, messages.map(message =>
      [time(message.timestamp), message.partition, message.offset, part(message, 'key'), part(message, 'value'), headersOf(message)])));
  }
}
