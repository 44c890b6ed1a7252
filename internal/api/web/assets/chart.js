// The phase curves: the past from a shared survey, and the time since from the page's own samples.

import {survey} from './api.js';
import {h, patch, svg} from './dom.js';
import {clock, day, duration, empty, number, phases} from './parts.js';

const names = Object.keys(phases);
const windows = {all: ['All', Infinity], day: ['Last day', 864e5], hour: ['Last hour', 36e5]};
const height = 230, margin = {top: 10, right: 14, bottom: 24, left: 56};

// Each curve has its own dashes as well as its own colour.
export const swatch = name => svg('svg', {class: 'swatch', viewBox: '0 0 22 8', 'aria-hidden': 'true'}, svg('path', {class: `curve ${name}`, d: 'M0 4H22'}));

export function chart(page) {
  const choices = h('div', {class: 'choices', role: 'group', 'aria-label': 'Time shown'}), plot = h('div', {id: 'curves'});
  const element = h('section', {class: 'card'}, h('div', {class: 'line'}, h('h2', null, 'BMCs past each phase'), choices), plot);
  // A point is {at, done}: a time on Muster's clock, and a count for each phase.
  let past, samples = [], skew = 0, shown = 'all', pointer, stale = true;

  const points = () => {
    const all = [...past.points];
    for (const s of samples) {
      if (s.at + skew > past.at && String(s.done) !== String(all.at(-1)?.done)) all.push({at: s.at + skew, done: s.done});
    }
    return all.filter(p => p.at >= all.at(-1).at - windows[shown][1]);
  };

  const draw = () => {
    patch(choices, Object.entries(windows).map(([key, [label]]) => h('button', {type: 'button', value: key, 'aria-pressed': String(key === shown)}, label)));
    const list = past ? points() : [];
    patch(plot, list.length > 1 ? figure(list, plot.clientWidth, pointer) : empty(past ? 'The curves begin with the first lease.' : 'Loading…'));
  };

  const load = async () => {
    const asked = shown, newest = samples.at(-1);
    const c = await survey('curves', {window: asked});
    if (asked !== shown) return;
    const at = Date.parse(c.surveyed_at), start = Date.parse(c.start);
    skew = at + c.age_seconds * 1000 - Date.now();
    past = {at, points: (c.done.dhcp ?? []).map((_, i) => ({at: start + i * c.step_seconds * 1000, done: names.map(n => c.done[n][i])}))};
    samples = samples.filter(s => s.at + skew > at || s === samples.at(-1));
    // Once the survey agrees with the counts, there is no more to ask until they change.
    stale = newest !== samples.at(-1) || String(newest?.done) !== String(past.points.at(-1)?.done ?? names.map(() => 0));
    draw();
  };

  page.every(3, () => stale && load());
  choices.addEventListener('click', ({target}) => {
    if (!target.value) return;
    shown = target.value;
    stale = true;
    draw();
    load().catch(() => {}); // the loop tries again, and says why
  });
  for (const type of ['pointermove', 'pointerleave']) {
    plot.addEventListener(type, event => {
      pointer = type === 'pointermove' ? event.clientX - plot.getBoundingClientRect().left : undefined;
      draw();
    });
  }
  addEventListener('resize', draw, {signal: page.signal});

  return {
    element,
    sample(status) {
      const done = names.map(n => status.phases[n].done);
      if (String(done) !== String(samples.at(-1)?.done)) {
        samples.push({at: Date.now(), done});
        stale = true;
      }
      draw();
    },
  };
}

function countStep(most) {
  const power = 10 ** Math.max(0, Math.floor(Math.log10(most / 4)));
  return power * [1, 2, 5, 10].find(m => m * power * 5 >= most);
}

// timeTicks falls on round local times.
function timeTicks(from, to, most) {
  const least = (to - from) / most / 1000;
  const step = 1000 * ([1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200].find(s => s >= least) ?? Math.ceil(least / 86400) * 86400);
  const zone = new Date(from).getTimezoneOffset() * 6e4, ticks = [];
  for (let at = Math.ceil((from - zone) / step) * step + zone; at <= to; at += step) {
    const label = step < 6e4 ? clock(at) : clock(at).slice(0, 5);
    ticks.push({at, label: step >= 864e5 || label === '00:00' ? day(at) : label});
  }
  return ticks;
}

function figure(points, width, pointer) {
  const from = points[0].at, last = points.at(-1), right = width - margin.right, bottom = height - margin.bottom;
  const most = Math.max(1, ...points.flatMap(p => p.done)), step = countStep(most), top = Math.ceil(most / step) * step;
  const x = at => margin.left + (right - margin.left) * (at - from) / Math.max(1, last.at - from);
  const y = n => bottom - (bottom - margin.top) * n / top;
  const near = pointer != null && points.reduce((a, b) => Math.abs(x(b.at) - pointer) < Math.abs(x(a.at) - pointer) ? b : a);
  const span = `${day(from)} ${clock(from)} to ${day(last.at) === day(from) ? '' : day(last.at) + ' '}${clock(last.at)}`;
  return [
    svg('svg', {width, height, role: 'img', 'aria-label': `From ${span}. ` + names.map((n, i) => `${phases[n]} ${last.done[i]}`).join(', ')},
      Array.from({length: top / step + 1}, (_, i) => [
        svg('path', {class: 'rule', d: `M${margin.left} ${y(i * step)}H${right}`}),
        svg('text', {x: margin.left - 8, y: y(i * step) + 4, 'text-anchor': 'end'}, number(i * step)),
      ]),
      timeTicks(from, last.at, Math.max(2, width / 110)).filter(t => x(t.at) < width - 28).map(t => [
        svg('path', {class: 'rule', d: `M${x(t.at)} ${bottom}v5`}),
        svg('text', {x: x(t.at), y: height - 5, 'text-anchor': 'middle'}, t.label),
      ]),
      names.map((name, i) => svg('path', {class: `curve ${name}`, d: 'M' + points.map(p => `${x(p.at).toFixed(1)} ${y(p.done[i]).toFixed(1)}`).join('L')})),
      near && svg('path', {class: 'cursor', d: `M${x(near.at)} ${margin.top}V${bottom}`})),
    h('p', {class: 'small legend'},
      names.map((name, i) => h('span', null, swatch(name), phases[name], near && h('b', null, number(near.done[i]))))),
    h('p', {class: 'small muted'}, near ? `At ${day(near.at)} ${clock(near.at)}` : `${duration((last.at - from) / 1000)} up to the latest change: ${span}`),
  ];
}
