// What the server has said of all relations, with the rates that follow from its last answers.

const RATE_SECONDS = 6;
const SECTIONS = {materialized_view: 'views', view: 'views', table: 'tables', sink: 'sinks'};

export const link = (section, name) => `#${section}/${encodeURIComponent(name)}`;

/** A sink may commit only every few minutes. */
export const isBehind = relation => relation.freshness_seconds > (relation.kind === 'sink' ? 900 : 60);

/** Why somebody should look at a relation, the worst first, or 0. */
export function trouble(relation) {
  const reasons = [
    relation.state === 'failing',
    relation.state === 'waiting',
    relation.unacknowledged_error_count > 0,
    isBehind(relation),
    relation.state === 'paused',
  ];
  return reasons.includes(true) ? reasons.length - reasons.indexOf(true) : 0;
}

export class Catalog {
  #samples = [];

  /** Tables, views and sinks, by name. Each has the properties of `/v1/status`, a `section`, an `href`, and its rates. */
  relations = [];
  byName = new Map();
  instances;
  kafkaFailure;
  /** Whether the server has stopped answering, so that nothing is known of the present. */
  isStale = false;
  /** What the list and the overview are narrowed to. */
  filter = '';

  take(status) {
    const now = {seconds: performance.now() / 1000, byName: new Map()};
    this.#samples = this.#samples.filter(sample => sample.seconds > now.seconds - RATE_SECONDS);
    const rate = (relation, counter) => {
      const first = this.#samples.find(sample => sample.byName.has(relation.name));
      const growth = relation[counter] - first?.byName.get(relation.name)?.[counter];
      return growth >= 0 && now.seconds - first.seconds > 0.5 ? growth / (now.seconds - first.seconds) : null;
    };
    this.relations = status.relations.filter(relation => SECTIONS[relation.kind]).map(relation => ({
      ...relation,
      section: SECTIONS[relation.kind],
      href: link(SECTIONS[relation.kind], relation.name),
      messageRate: rate(relation, 'messages_in'),
      rowRate: rate(relation, 'rows_out'),
    }));
    this.byName = now.byName = new Map(this.relations.map(relation => [relation.name, relation]));
    this.#samples.push(now);
    this.instances = status.instances;
    this.kafkaFailure = status.kafka_failure;
    this.isStale = false;
  }

  lose() {
    this.isStale = true;
    this.#samples = [];
    for (const relation of this.relations.filter(each => each.state)) {
      Object.assign(relation, {state: 'unknown', lag_messages: null, freshness_seconds: null, messageRate: null, rowRate: null});
    }
  }

  /** Those whose name or state has the filter's text. */
  matching() {
    const text = this.filter.trim().toLowerCase();
    return this.relations.filter(relation => relation.name.toLowerCase().includes(text)
      || relation.state?.replace('_', ' ') === text
      || (text === 'errors' && relation.error_count > 0));
  }
}
