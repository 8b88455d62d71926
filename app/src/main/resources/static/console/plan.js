// A plan as a graph: the view on top, and below each operator its inputs. The more of the time an operator takes, the warmer its colour.
import {drawing, shape} from './dom.js';
import {bytes, clip, compact, duration, percent} from './format.js';

const WIDTH = 290;
const GAP = 16;
const LINE = 15;
const PADDING = 7;
const CHARACTERS = 40;
/** The shares of the time from which each colour starts. */
const HEATS = [0.05, 0.15, 0.3, 0.5];
const NOTABLE_SKEW = 1.5;
const TELLING_ROWS = 1000;
/** A key with this share of an operator's rows stands out. */
export const ALARMING_SHARE = 0.5;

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
  [...nodes].reverse().forEach(node => places.get(node).lane ?? assign(node));
  return {places, lanes};
}

/** What is written in an operator's box below its name: each line's class and text. */
function linesOf(node, share) {
  return [
    node.details !== '' && ['details', node.details],
    ['cost', `${duration(node.seconds)}, ${percent(share)} · rows ${compact(node.rows_in)} → ${compact(node.rows_out)}`],
    node.state_bytes > 0 && ['size', `state: ${compact(node.state_records)} records, ${bytes(node.state_bytes)}`],
    node.skew >= NOTABLE_SKEW && node.rows_in >= TELLING_ROWS && [share >= HEATS[2] ? 'skew alarm' : 'skew', `bucket ${node.busiest_bucket} has ${node.skew.toFixed(1)} × the average`],
    ...node.hot_keys.map(hot => [hot.share >= ALARMING_SHARE ? 'hot alarm' : 'hot', `${percent(hot.share)} have ${hot.key}`]),
  ].filter(Boolean);
}

/** Takes the `operators` of `/v1/status/{name}`. */
export function drawPlan(operators) {
  const total = operators.reduce((sum, operator) => sum + operator.seconds, 0) || 1;
  const nodes = operators.map(operator => ({...operator, lines: linesOf(operator, operator.seconds / total)}));
  nodes.forEach(node => (node.inputs = node.inputs.map(id => nodes[id])));
  const {places, lanes} = arrange(nodes);
  const height = node => 2 * PADDING + LINE * (1 + node.lines.length);
  const heights = [];
  for (const [node, {level}] of places) {
    heights[level] = Math.max(heights[level] ?? 0, height(node));
  }
  const top = level => heights.slice(0, level).reduce((sum, each) => sum + each + GAP, 1);
  const x = node => 1 + places.get(node).lane * (WIDTH + GAP);
  const y = node => top(places.get(node).level);

  const edge = (node, input) => {
    const [fromX, fromY, toX, toY] = [x(input) + WIDTH / 2, y(input), x(node) + WIDTH / 2, y(node) + height(node)];
    const bend = top(places.get(node).level + 1) - GAP / 2;
    return shape('path', {class: 'edge', d: `M${fromX} ${fromY}V${bend}H${toX}V${toY}m-4 5l4-5l4 5`});
  };
  const box = node => {
    const row = (index, kind, text, left = 10) => shape('text', {class: kind, x: left, y: PADDING + 11 + index * LINE}, clip(text, CHARACTERS));
    const {stage} = places.get(node);
    const heat = HEATS.filter(least => node.seconds / total >= least).length;
    return shape('g', {'class': 'node', 'data-operator': node.operator, 'data-heat': heat, 'transform': `translate(${x(node)} ${y(node)})`},
      shape('title', {}, [node.operator, ...node.lines.map(([, text]) => text)].join('\n')),
      shape('rect', {width: WIDTH, height: height(node), rx: 6}),
      row(0, 'operator', node.operator),
      row(0, 'stage', `${node.operator === 'Exchange' ? 'from ' : ''}stage ${stage} · [${node.id}]`, WIDTH - 10),
      node.lines.map(([kind, text], index) => row(index + 1, kind, text)));
  };
  return drawing('The plan', lanes * (WIDTH + GAP) - GAP + 2, top(heights.length) - GAP + 1,
    nodes.flatMap(node => node.inputs.map(input => edge(node, input))),
    [...nodes].reverse().map(box));
}
