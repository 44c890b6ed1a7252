// Words, figures and small elements that several views show.

import {h} from './dom.js';

export const phases = {
  dhcp: 'DHCP', exploration: 'Exploration', preingestion: 'Preingestion',
  identification: 'Identification', creation: 'Creation', init: 'Init',
};

export const kinds = {host: 'Host', dpu: 'DPU', switch: 'Switch', power_shelf: 'Power shelf'};

// From the worst to the best. Each has a sign, so that none is told by colour alone.
export const conditions = {
  blocked: {sign: '✕', label: 'Blocked'},
  unseen: {sign: '?', label: 'Not seen'},
  working: {sign: '›', label: 'In progress'},
  alert: {sign: '!', label: 'Ready, with an alert'},
  ready: {sign: '✓', label: 'Ready'},
};

// From the worst to the best, with the signs of the acceptance report.
export const verdicts = {
  rejected: {sign: '✕', label: 'Rejected'},
  unverified: {sign: '?', label: 'Unverified'},
  pending: {sign: '…', label: 'Pending'},
  accepted: {sign: '✓', label: 'Accepted'},
};

const states = {...conditions, ...verdicts};

const numbers = new Intl.NumberFormat('en');
export const number = n => numbers.format(n ?? 0);
export const count = (n, one, many = one + 's') => `${number(n)} ${n === 1 ? one : many}`;
export const sum = values => values.reduce((a, b) => a + b, 0);

export function duration(seconds) {
  const s = Math.round(seconds), m = Math.round(s / 60), hours = Math.round(s / 3600);
  if (s < 100) return `${s} s`;
  if (m < 60) return `${m} min`;
  if (hours < 48) return `${Math.floor(m / 60)} h ${m % 60} min`;
  return `${Math.floor(hours / 24)} d ${hours % 24} h`;
}

export const clock = at => new Date(at).toLocaleTimeString('en-GB');
export const day = at => new Date(at).toLocaleDateString('en-GB', {day: 'numeric', month: 'short'});

export const time = at => at &&
  h('time', {datetime: at, title: at}, new Date(at).toDateString() === new Date().toDateString() ? clock(at) : `${day(at)} ${clock(at)}`);

// href makes a link within the page. Whatever the parts hold, it stays one.
export const href = (...parts) => '#/' + parts.map(p => encodeURIComponent(p).replaceAll('%3A', ':')).join('/');

export const mono = text => text && h('span', {class: 'mono'}, text);
export const muted = (...children) => h('span', {class: 'muted'}, children);
export const machineLink = (mac, text) => h('a', {href: href('machine', mac), class: !text && 'mono'}, text || mac);
export const rackLink = id => id && h('a', {href: href('rack', id)}, id);
export const title = e => e.name || e.serial || e.expected_serial || e.mac;

// advice sets the commands in a next step apart.
export const advice = text => text.split('`').map((part, i) => i % 2 ? h('code', null, part) : part);

// sign and badge take a condition or a verdict.
export const sign = state => h('span', {class: `sign ${state}`, 'aria-hidden': 'true'}, states[state]?.sign ?? '–');
export const badge = (state, label) => h('span', {class: 'badge'}, sign(state), label ?? states[state].label);

export function conditionOf(e) {
  if (e.state === 'blocked') return 'blocked';
  if (e.state === 'ready') return e.alerts?.length ? 'alert' : 'ready';
  if (e.state === 'not_bmc' || e.state === 'unmanaged') return 'skipped';
  return e.reason === 'awaiting_dhcp' ? 'unseen' : 'working';
}

export function stateBadge(e) {
  const condition = conditionOf(e);
  const label = {not_bmc: 'Not a BMC', unmanaged: 'Unmanaged'}[e.state];
  return badge(condition, condition === 'working' && e.phase ? `In ${phases[e.phase]}` : label);
}

export const reasonLink = reason => h('a', {href: href('reason', reason), class: 'mono'}, reason);

// why shows an endpoint's reason and alerts, each with its detail.
export const why = e => [e, ...e.alerts ?? []].filter(r => r.reason).map(r => h('div', null, reasonLink(r.reason), ' ', muted(r.detail)));

export const card = (heading, ...children) => h('section', {class: 'card'}, h('h2', null, heading), children);
export const empty = (...children) => h('p', {class: 'empty'}, children);

export const heading = (text, ...rest) => [
  h('nav', {'aria-label': 'Breadcrumb'}, h('a', {href: '#/'}, '← Overview')),
  h('div', {class: 'heading'}, h('h1', null, text), rest),
];

// table hides the columns that are empty. On a narrow screen a row becomes a block, in which each cell shows its column's name.
export function table(columns, rows) {
  const hidden = columns.map((_, i) => !rows.some(cells => [cells[i]].flat(Infinity).some(Boolean)));
  return h('table', null,
    h('thead', null, h('tr', null, columns.map((c, i) => h('th', {scope: 'col', hidden: hidden[i]}, c)))),
    h('tbody', null, rows.map(cells => h('tr', null, cells.map((cell, i) => h('td', {'data-label': columns[i], hidden: hidden[i]}, cell))))));
}

export const endpointTable = endpoints => table(['BMC', 'Kind', 'Name or serial', 'Address', 'Rack', 'State', 'Why'],
  endpoints.map(e => [
    machineLink(e.mac), kinds[e.kind], e.name || mono(e.serial || e.expected_serial), mono(e.ip), rackLink(e.rack), stateBadge(e), why(e),
  ]));

// pager links to the first page of a list and to the next.
export const pager = (path, cursor, next) => Boolean(cursor || next) && h('p', {class: 'pager'},
  cursor && h('a', {href: href(...path)}, '← First page'),
  next && h('a', {href: href(...path, next), rel: 'next'}, 'Next page →'));
