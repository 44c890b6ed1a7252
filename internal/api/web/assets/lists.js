// The views that list endpoints: a rack's, a reason's, and a search's.

import {get, survey} from './api.js';
import {h, patch} from './dom.js';
import {byProgress, rackName, tile} from './grid.js';
import {
  advice, badge, card, conditionOf, conditions, count, empty, endpointTable, heading, href, kinds, machineLink, mono, muted,
  number, pager, sign, sum, table, title, verdicts, why,
} from './parts.js';

const limit = 100;

export function rack(page, id = '', cursor = '') {
  page.name(rackName(id));
  page.every(4, async () => {
    const {items, next} = await survey('grid/units', {rack: id, cursor, limit});
    const tally = (states, key) => Object.entries(states).map(([state, {label}]) => {
      const n = items.filter(u => u[key] === state).length;
      return n > 0 && badge(state, `${n} ${label.toLowerCase()}`);
    });
    patch(page.root,
      heading(rackName(id), cursor || next ? muted('Those in trouble come first.') : [tally(conditions, 'condition'), tally(verdicts, 'verdict')]),
      h('section', {class: 'card'},
        items.length ? table(['Slot', 'Name or serial', 'Kind', 'BMC', 'Address', 'State', 'DPUs', 'Verdict', 'Why'], items.map(unit)) : empty('Nothing is here.'),
        pager(['rack', id], cursor, next)));
  });
}

function unit({endpoint: e, condition, dpus, verdict, findings}) {
  const dpu = d => {
    const label = `DPU ${title(d)}: ${conditions[conditionOf(d)]?.label ?? d.state}`;
    return h('a', {href: href('machine', d.mac), title: label, 'aria-label': label, class: 'dpu'}, sign(conditionOf(d)));
  };
  // Until a unit is ready, a finding that it has not been read only repeats its reason.
  const shown = findings.filter(f => f.check !== 'reading' || ![e, ...dpus].some(b => b.reason));
  const finding = f => h('div', null, f.bmc_mac !== e.mac && [machineLink(f.bmc_mac, 'DPU'), ': '], advice(f.detail));
  return [
    e.slot, machineLink(e.mac, title(e)), kinds[e.kind], mono(e.mac), mono(e.ip), badge(condition), dpus.map(dpu),
    verdict && badge(verdict), [shown.map(finding), [e, ...dpus].map(why)],
  ];
}

export function reason(page, name = '', cursor = '') {
  page.name(name);
  page.every(4, async () => {
    const status = await get('status');
    const groups = [...status.reasons, ...status.alerts].filter(r => r.reason === name);
    if (groups.length === 0) return patch(page.root, heading(name), h('section', {class: 'card'}, empty('No BMC has this reason now.')));
    const {items, next} = await get('endpoints', {reason: name, cursor, limit});
    patch(page.root,
      heading(name, muted(count(sum(groups.map(g => g.count)), 'BMC'))),
      card('Next step', h('p', null, advice(groups[0].action))),
      h('section', {class: 'card'}, endpointTable(items), pager(['reason', name], cursor, next)));
  });
}

const mostRacks = 24;

export function search(page, text = '') {
  page.name(text);
  const top = (...rest) => heading(`Search for “${text}”`, rest);
  patch(page.root, top(muted('Searching…')));
  page.every(10, async () => {
    const found = await survey('search', {q: text});
    // Back then leads to where the search was made.
    if (found.exact && found.total === 1 && !page.signal.aborted) return location.replace(href('machine', found.items[0].mac));
    const racks = found.exact || !text ? [] : (await survey('grid')).racks.filter(r => r.id.toLowerCase().includes(text.toLowerCase()));
    const part = (shown, all) => all > shown && h('p', {class: 'small muted'}, `These are the first ${shown} of ${number(all)}. Type more to narrow them.`);
    patch(page.root,
      top(muted(count(found.total + racks.length, 'match', 'matches'))),
      racks.length > 0 && card('Racks', h('div', {class: 'tiles'}, racks.slice(0, mostRacks).map(r => tile(byProgress, r, true))), part(mostRacks, racks.length)),
      found.total > 0 && h('section', {class: 'card'}, endpointTable(found.items), part(found.items.length, found.total)),
      found.total + racks.length === 0 && h('section', {class: 'card'}, empty('No MAC, address, serial, name, id or rack has that in it.')));
  });
}
