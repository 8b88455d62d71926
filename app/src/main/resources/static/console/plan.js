// A plan as a graph: the view on top, and below each operator its inputs.
import {shape} from './dom.js';
import {bytes, counted} from './format.js';

const WIDTH = 240;
const GAP = 16;
const LINE = 15;
const PADDING = 7;
const CHARACTERS = 33;

/** Reads EXPLAIN's lines. An operator that is `Shared` is one node with several readers. */
export function parsePlan(lines) {
  const nodes = new Map();
  const path = [];
  for (const line of lines.filter(each => !each.startsWith('State '))) {
    const [, indent, operator, details = '', id] = /^( *)(\w+)(?: (.*))? \[(\d+)\]$/s.exec(line);
    const depth = indent.length / 2;
    if (!nodes.has(id)) {
      nodes.set(id, {id, operator, details, inputs: []});
    }
    path[depth] = nodes.get(id);
    path[depth - 1]?.inputs.push(path[depth]);
  }
  return [...nodes.values()];
}

/** Gives each node a lane, and a level below all its readers. An input's number is less than its reader's. */
function arrange(nodes) {
  const places = new Map(nodes.map(node => [node, {level: 0, lane: null, stage: 0}]));
  const upward = [...nodes].sort((left, right) => left.id - right.id);
  for (const node of upward) {
    const stages = node.inputs.map(input => places.get(input).stage + (input.operator === 'Exchange' ? 1 : 0));
    places.get(node).stage = Math.max(1, ...stages);
  }
  for (const node of upward.reverse()) {
    for (const input of node.inputs) {
      places.get(input).level = Math.max(places.get(input).level, places.get(node).level + 1);
    }
  }
  let lanes = 0;
  const assign = node => {
    const own = [];
    for (const input of node.inputs) {
      if (places.get(input).lane === null) {
        own.push(assign(input));
      }
    }
    places.get(node).lane = own.length === 0 ? lanes++ : (own[0] + own.at(-1)) / 2;
    return places.get(node).lane;
  };
  assign(nodes[0]);
  return {places, lanes};
}

export function drawPlan(nodes, arrangements) {
  const {places, lanes} = arrange(nodes);
  const held = node => arrangements.filter(arrangement => arrangement.name.endsWith(`[${node.id}]`));
  const height = node => 2 * PADDING + LINE * (1 + (node.details ? 1 : 0) + held(node).length);
  const heights = [];
  for (const [node, {level}] of places) {
    heights[level] = Math.max(heights[level] ?? 0, height(node));
  }
  const top = level => heights.slice(0, level).reduce((sum, each) => sum + each + GAP, 1);
  const x = node => 1 + places.get(node).lane * (WIDTH + GAP);
  const y = node => top(places.get(node).level);

  const edge = (node, input) => {
    const [fromX, fromY, toX, toY] = [x(input) + WIDTH / 2, y(input), x(node) + WIDTH / 2, y(node) + height(node)];
    const bend = toY + GAP / 2;
    return shape('path', {class: 'edge', d: `M${fromX} ${fromY}V${bend}H${toX}V${toY}m-4 5l4-5l4 5`});
  };
  const box = node => {
    const row = (index, kind, text, extra = {}) =>
      shape('text', {class: kind, x: 10, y: PADDING + 11 + index * LINE, ...extra}, clip(text));
    const sizes = held(node).map(each =>
      `${each.name.replace(/ \[\d+\]$/, '')}: ${counted(each.records, 'record')}, ${bytes(each.bytes)}`);
    const {stage} = places.get(node);
    const place = node.operator === 'Exchange' ? `from stage ${stage}` : `stage ${stage}`;
    return shape('g', {'class': 'node', 'data-operator': node.operator, 'transform': `translate(${x(node)} ${y(node)})`},
      shape('title', {}, [`${node.operator} ${node.details}`, ...sizes].join('\n')),
      shape('rect', {width: WIDTH, height: height(node), rx: 6}),
      row(0, 'operator', node.operator),
      row(0, 'stage', place, {x: WIDTH - 10}),
      node.details !== '' && row(1, 'details', node.details),
      sizes.map((size, index) => row(index + (node.details ? 2 : 1), 'size', size)));
  };
  const size = {width: lanes * (WIDTH + GAP) - GAP + 2, height: top(heights.length) - GAP + 1};
  return shape('svg', {...size, 'role': 'img', 'aria-label': 'The plan'},
    nodes.flatMap(node => node.inputs.map(input => edge(node, input))),
    nodes.map(box));
}

function clip(text) {
  const characters = [...text];
  return characters.length > CHARACTERS ? `${characters.slice(0, CHARACTERS - 1).join('')}…` : text;
}
