// How data flows: from topics on the left, through tables and views, to sinks and their topics on the right.
import {link} from './catalog.js';
import {drawing, shape} from './dom.js';
import {clip, compact} from './format.js';

const WIDTH = 172;
const HEIGHT = 54;
const GAP_X = 36;
const GAP_Y = 12;
/** The height that an edge keeps free in each column that it crosses. */
const LANE = 2;
const KINDS = {materialized_view: 'materialized view', view: 'plain view'};

/** Some relations with all that they read, as many of them as come to no more than a number. The first is always there. */
export function withInputs(wanted, catalog, most) {
  const all = new Set();
  for (const relation of wanted) {
    const needed = new Set([relation]);
    needed.forEach(each => each.reads.map(name => catalog.byName.get(name)).filter(Boolean).forEach(input => needed.add(input)));
    const added = [...needed].filter(each => !all.has(each));
    if (all.size === 0 || all.size + added.length <= most) {
      added.forEach(each => all.add(each));
    }
  }
  return all;
}

/** A relation and all that reads it, the nearest first. */
export function withReaders(relation, catalog) {
  const found = new Set([relation]);
  found.forEach(each => catalog.relations.filter(other => other.reads.includes(each.name)).forEach(other => found.add(other)));
  return [...found];
}

/** Each node has its `inputs` and its `column`. An edge that spans columns goes through a node with no box in each. */
function nodesOf(relations) {
  const nodes = new Map();
  const byName = new Map(relations.map(relation => [relation.name, relation]));
  const add = (id, make) => nodes.get(id) ?? nodes.set(id, make()).get(id);
  const carried = (node, column) => (node.column === column
    ? node
    : add(`${column} ${node.id}`, () => ({id: `${column} ${node.id}`, column, inputs: [carried(node, column - 1)]})));
  const place = (id, inputs, box) => add(id, () => {
    const column = Math.max(-1, ...inputs.map(input => input.column)) + 1;
    return {id, column, inputs: inputs.map(input => carried(input, column - 1)), ...box};
  });
  const ofRelation = relation => nodes.get(relation.href) ?? place(relation.href,
    relation.kind === 'table' && relation.topic
      ? [place(`from ${relation.topic}`, [], {topic: relation.topic})]
      : relation.reads.filter(name => byName.has(name)).map(name => ofRelation(byName.get(name))),
    {relation});
  for (const relation of relations) {
    const node = ofRelation(relation);
    if (relation.kind === 'sink' && relation.topic) {
      place(`to ${relation.name}`, [node], {topic: relation.topic});
    }
  }
  return [...nodes.values()];
}

const heightOf = node => (node.relation || node.topic ? HEIGHT : LANE);

/** The sets of nodes that no edge connects with each other. */
function islands(nodes) {
  const left = new Set(nodes);
  return nodes.filter(node => node.inputs.length === 0).flatMap(first => {
    const island = new Set(left.has(first) ? [first] : []);
    island.forEach(node => {
      left.delete(node);
      [...node.inputs, ...nodes.filter(other => other.inputs.includes(node))].forEach(other => island.add(other));
    });
    return island.size === 0 ? [] : [nodes.filter(node => island.has(node))];
  });
}

/** Puts each node level with its inputs, or as little below that as the nodes above it allow. Returns where the next island can start. */
function arrange(top, nodes) {
  const last = Math.max(...nodes.map(node => node.column));
  for (let column = 0; column <= last; column++) {
    const wish = node => node.inputs.reduce((sum, input) => sum + input.middle / node.inputs.length, 0);
    let free = top;
    for (const node of nodes.filter(each => each.column === column).sort((left, right) => wish(left) - wish(right))) {
      node.x = 1 + column * (WIDTH + GAP_X);
      node.middle = Math.max(wish(node), free + heightOf(node) / 2);
      free = node.middle + heightOf(node) / 2 + GAP_Y;
    }
  }
  return Math.max(...nodes.map(node => node.middle + heightOf(node) / 2)) + 2 * GAP_Y;
}

function box(node, current) {
  const {relation, topic} = node;
  const name = relation?.name ?? topic;
  const isUnusual = relation?.state && relation.state !== 'running';
  const flow = relation?.state && `lag ${compact(relation.lag_messages)}${relation.messageRate === null ? '' : ` · ${compact(Math.round(relation.messageRate))} msg/s`}`;
  return shape('a', {
    'class': 'box',
    'href': relation?.href ?? link('topics', topic),
    'data-kind': relation?.kind ?? 'topic',
    'data-state': relation?.state,
    'aria-current': relation ? relation === current : null,
    'transform': `translate(${node.x} ${node.middle - HEIGHT / 2})`,
  },
  shape('title', {}, [name, relation?.failure, relation?.waiting_for].filter(Boolean).join('\n')),
  shape('rect', {width: WIDTH, height: HEIGHT, rx: relation ? 6 : 16}),
  shape('text', {class: 'kind', x: 10, y: 15}, isUnusual ? relation.state.replace('_', ' ') : KINDS[relation?.kind] ?? relation?.kind ?? 'topic'),
  relation?.unacknowledged_error_count > 0 && shape('text', {class: 'errors', x: WIDTH - 8, y: 15}, `⚠ ${compact(relation.unacknowledged_error_count)}`),
  shape('text', {class: 'name', x: 10, y: 31}, clip(name, 21)),
  flow && shape('text', {class: 'flow', x: 10, y: 46}, flow));
}

/** Takes a set of relations, and perhaps one of them to mark. */
export function drawGraph(relations, current) {
  const nodes = nodesOf([...relations].sort((left, right) => (left.name < right.name ? -1 : 1)));
  islands(nodes).reduce(arrange, 1);
  const edge = (node, input) => {
    const [from, bend] = [input.x + WIDTH, node.x - GAP_X / 2];
    const end = heightOf(node) === LANE ? `h${WIDTH}` : 'm-5 -4l5 4l-5 4';
    return shape('path', {class: 'edge', d: `M${from} ${input.middle}C${bend} ${input.middle} ${bend} ${node.middle} ${node.x} ${node.middle}${end}`});
  };
  return drawing('How data flows',
    Math.max(...nodes.map(node => node.x)) + WIDTH + 1,
    Math.max(...nodes.map(node => node.middle + heightOf(node) / 2)) + 1,
    shape('g', {}, nodes.flatMap(node => node.inputs.map(input => edge(node, input)))),
    nodes.filter(node => heightOf(node) === HEIGHT).map(node => box(node, current)));
}
