import uPlot from '../webjars/uplot/dist/uPlot.esm.js';
import {element} from './dom.js';

const KEPT_SECONDS = 300;
const LEAST_SECONDS = 15;
const HEIGHT = 110;
const compact = new Intl.NumberFormat('en-US', {notation: 'compact'});

/** One figure over the last minutes. A null value leaves a gap. */
export class Chart {
  #times = [];
  #values = [];
  #latest = element('span', {class: 'latest'});
  #canvas = element('div', {class: 'plot'});
  #resizes = new ResizeObserver(() => this.#plot.setSize({width: this.#canvas.clientWidth, height: HEIGHT}));
  #plot;

  constructor(title, color) {
    this.node = element('section', {class: 'card chart'}, element('h3', {}, title, this.#latest), this.#canvas);
    const axis = {stroke: '#66757f', grid: {stroke: '#edf1f3'}, ticks: {show: false}};
    this.#plot = new uPlot({
      width: 300,
      height: HEIGHT,
      legend: {show: false},
      cursor: {show: false},
      scales: {
        x: {range: () => this.#span()},
        y: {range: (plot, least, most) => [Math.min(0, least), Math.max(1, most * 1.1)]},
      },
      axes: [
        {...axis, size: 26, space: 90, values: '{HH}:{mm}:{ss}'},
        {...axis, size: 44, values: (plot, ticks) => ticks.map(compact.format)},
      ],
      series: [{}, {stroke: color, fill: `${color}22`, width: 2, points: {show: false}}],
    }, [[], []], this.#canvas);
    this.#resizes.observe(this.#canvas);
  }

  add(seconds, value) {
    // A page is also drawn between polls.
    if (seconds - this.#times.at(-1) < 0.5) {
      return;
    }
    this.#times.push(seconds);
    this.#values.push(value);
    while (this.#times[0] < seconds - KEPT_SECONDS) {
      this.#times.shift();
      this.#values.shift();
    }
    this.#latest.textContent = value === null ? 'n/a' : Math.round(value).toLocaleString('en-US');
    this.#plot.setData([this.#times, this.#values]);
  }

  #span() {
    const last = this.#times.at(-1) ?? Date.now() / 1000;
    return [Math.min(this.#times[0] ?? last, last - LEAST_SECONDS), last];
  }

  close() {
    this.#resizes.disconnect();
    this.#plot.destroy();
  }
}
