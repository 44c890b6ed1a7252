// The whole site: totals, phases, curves, stragglers, racks and verdicts.

import {get, survey} from './api.js';
import {chart, swatch} from './chart.js';
import {h, patch} from './dom.js';
import {byProgress, byVerdict, grid, verdictTotals} from './grid.js';
import {advice, count, duration, empty, href, machineLink, muted, number, phases, reasonLink, sign, sum, table} from './parts.js';

export function overview(page) {
  const top = h('div', {class: 'stack'}), stuck = h('section', {class: 'card', id: 'stragglers'});
  const grids = [grid(byProgress), grid(byVerdict)];
  // The verdicts are the grid's, since the counters of /status leave out the entries that are no machines yet.
  let curves, verdicts;
  page.every(2, async () => {
    const status = await get('status');
    if (page.signal.aborted) return;
    // The rest waits for this first answer, so that a wrong token is sent only once.
    if (!curves) {
      curves = chart(page);
      page.root.append(top, h('div', {class: 'columns board'}, curves.element, stuck, grids.map(g => g.element)));
      page.every(4, async () => {
        const data = await survey('grid');
        verdicts = verdictTotals(data.racks);
        grids.forEach(g => g.show(data));
      });
    }
    patch(top, summary(status, verdicts), notes(status), h('div', {class: 'phases'}, Object.keys(phases).map(p => phase(status, p))),
      rollouts(status));
    patch(stuck, h('h2', null, 'Stragglers'), stragglers(status));
    curves.sample(status);
    const blocked = blockedCount(status);
    page.name(blocked ? `${number(blocked)} blocked` : '');
  });
}

const blockedCount = status => sum(Object.values(status.phases).map(p => p.blocked));

function summary({expected, machines, removed = {}, pace, alerts, ...status}, verdicts = {}) {
  const listed = (kind, count) => (machines[kind]?.[count] ?? 0) - (removed[kind]?.[count] ?? 0);
  const ready = kind => listed(kind, 'ready');
  const total = kind => Math.max(expected[kind] ?? 0, listed(kind, 'created'));
  const units = ['host', 'switch', 'power_shelf'], all = sum(units.map(total));
  const figure = (label, value, of) => h('div', null, h('dt', null, label), h('dd', null, value, of != null && muted(` / ${number(of)}`)));
  const judged = sum(Object.values(verdicts));
  const names = {host: 'Hosts', switch: 'Switches', power_shelf: 'Shelves'};
  return h('div', {class: 'summary'},
    all ? h('h1', null, `${number(sum(units.map(ready)))} of ${number(all)} ready`) :
      h('div', null, h('h1', null, 'Nothing is expected yet'), muted(advice('`muster expected import FILE` says what belongs here.'))),
    h('dl', null,
      units.filter(total).map(kind => figure(names[kind], number(ready(kind)), total(kind))),
      total('dpu') > 0 && figure('DPUs', number(ready('dpu'))),
      figure('Blocked BMCs', number(blockedCount(status))),
      figure('Alerts', number(sum(alerts.map(a => a.count)))),
      judged > 0 && figure('Accepted', number(verdicts.accepted), judged),
      verdicts.rejected > 0 && figure('Rejected', h('span', {class: 'bad'}, number(verdicts.rejected))),
      pace.seconds_left > 0 && figure('Time left', duration(pace.seconds_left))));
}

function notes({notes, pace}) {
  const {limit} = pace, stalled = limit?.cause === 'stalled';
  return [
    notes.map(note => h('p', {class: 'note'}, sign('alert'), h('span', null, advice(note)))),
    limit && h('p', {class: stalled ? 'note' : 'note plain', id: 'limit'}, sign(stalled ? 'alert' : 'working'), h('span', null,
      h('strong', null, `${phases[limit.phase]} ${stalled ? 'is stalled' : 'sets the pace'}. `), advice(limit.detail),
      limit.knob && !limit.detail.includes(limit.knob) && [' See ', h('code', null, limit.knob), '.'])),
  ];
}

function phase(status, name) {
  const c = status.phases[name], pace = status.pace.phases[name];
  const total = Math.max(1, pace?.total ?? 0, ...Object.values(status.phases).map(p => p.done + p.pending + p.blocked));
  const rate = pace?.per_second > 0 && (pace.per_second >= 1 ? `${number(Math.round(pace.per_second))}/s` : `${(pace.per_second * 60).toFixed(1)}/min`);
  const part = (condition, n) => n > 0 && h('i', {class: condition, style: `width: ${100 * n / total}%`});
  return h('section', {class: 'card phase', 'data-phase': name},
    h('h2', null, swatch(name), phases[name]),
    h('p', null, h('b', null, number(c.done)), muted(' done')),
    h('div', {class: 'bar', 'aria-hidden': 'true'}, part('ready', c.done), part('working', c.pending), part('blocked', c.blocked)),
    h('p', {class: 'small'},
      h('span', {class: !c.pending && 'muted'}, `${number(c.pending)} pending`),
      h('span', {class: c.blocked ? 'bad' : 'muted'}, `${number(c.blocked)} blocked`),
      c.skipped > 0 && muted(`${number(c.skipped)} skipped`)),
    rate && h('p', {class: 'small muted'}, h('span', null, rate), pace.seconds_left > 0 && h('span', null, `${duration(pace.seconds_left)} left`)));
}

// rollouts shows the firmware images that some BMC has yet to run.
function rollouts({rollouts = []}) {
  const unfinished = rollouts.filter(r => r.running + r.waiting + r.failed > 0);
  const left = r => r.stopped ? h('span', {class: 'bad'}, 'Stopped') : r.seconds_left > 0 ? duration(r.seconds_left) : '';
  return unfinished.length > 0 && h('section', {class: 'card', id: 'rollouts'}, h('h2', null, 'Firmware'),
    table(['Image', 'Done', 'Running', 'Waiting', 'Failed', 'Time left'],
      unfinished.map(r => [r.description, ...[r.successes, r.running, r.waiting, r.failed].map(n => number(n)), left(r)])));
}

function stragglers({reasons, alerts}) {
  const inState = state => reasons.filter(r => r.state === state);
  const groups = [
    ['Blocked', 'blocked', inState('blocked')], ['Waiting', 'working', inState('pending')],
    ['Alerts', 'alert', alerts], ['Going no further', 'skipped', inState('skipped')],
  ].filter(([, , list]) => list.length);
  if (groups.length === 0) return empty('Nothing is blocked, and nothing waits.');
  return groups.map(([label, condition, list]) => [
    h('h3', null, label),
    h('ul', {class: 'reasons'}, list.toSorted((a, b) => b.count - a.count).map(r => straggler(r, r.reason === 'awaiting_dhcp' ? 'unseen' : condition))),
  ]);
}

function straggler(r, condition) {
  const examples = r.examples ?? [], more = r.count - examples.length;
  return h('li', {'data-reason': r.reason}, sign(condition), h('div', null,
    h('div', {class: 'line'}, reasonLink(r.reason), muted(count(r.count, 'BMC'), r.phase && ` in ${phases[r.phase]}`)),
    h('p', null, advice(r.action)),
    examples.length > 0 && h('p', {class: 'small'}, examples.map(mac => machineLink(mac)),
      more > 0 && h('a', {href: href('reason', r.reason)}, `${number(more)} more`))));
}
