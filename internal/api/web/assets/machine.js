// One machine or endpoint.

import {get} from './api.js';
import {h, patch} from './dom.js';
import {
  advice, badge, card, conditionOf, duration, empty, endpointTable, heading, kinds, machineLink, mono, muted, phases,
  rackLink, reasonLink, sign, stateBadge, table, time, title, why,
} from './parts.js';

const lookUp = async key => (await get('search', {q: key, exact: true})).items;

export function machine(page, key = '') {
  page.every(3, async () => {
    const found = await lookUp(key);
    if (found.length !== 1) {
      return patch(page.root, heading(key), h('section', {class: 'card'},
        found.length ? [h('p', null, 'Several BMCs go by this.'), endpointTable(found)] : empty('Nothing has this as its MAC, address, serial, name or id.')));
    }
    const [{mac, machine_id: id}] = found;
    const [x, {report}, m] = await Promise.all([get(`explain/${mac}`), get(`endpoints/${mac}`), id && get(`machines/${mac}`)]);
    const [dpus, [host]] = await Promise.all([dpusOf(m, report), m?.host_id ? lookUp(m.host_id) : []]);
    page.name(title(x));
    patch(page.root,
      heading(title(x), stateBadge(x), x.acceptance && badge(x.acceptance.verdict), muted([kinds[x.kind], report?.vendor, report?.model].filter(Boolean).join(' · '))),
      standing(x),
      h('div', {class: 'columns'},
        h('div', {class: 'stack'},
          x.acceptance && acceptance(x.acceptance),
          dpus.length > 0 && card('DPUs', table(['Serial', 'BMC', 'State', 'Verdict', 'Why'], dpus)),
          card('Details', details(x, report, m, host)),
          report && h('section', {class: 'card', id: 'firmware'}, h('h2', null, 'Firmware'), firmware(report))),
        card('Timeline', timeline(x.timeline))));
  });
}

// dpusOf has a row for each DPU that is the machine's, and for each other that its BMC lists.
async function dpusOf(m, report) {
  const row = async e => {
    const verdict = e.machine_id && (await get(`explain/${e.mac}`)).acceptance?.verdict;
    return [machineLink(e.mac, title(e)), mono(e.mac), stateBadge(e), verdict && badge(verdict), why(e)];
  };
  const own = (await Promise.all((m?.dpu_ids ?? []).map(lookUp))).flat();
  // A BMC may list any number, and each costs a request.
  const listed = (report?.kind === 'host' ? report.dpus ?? [] : []).filter(d => !own.some(e => e.serial === d.serial.toUpperCase())).slice(0, 16);
  return Promise.all([...own.map(row), ...listed.map(async d => {
    const e = (await lookUp(d.serial)).find(e => e.kind === 'dpu');
    return e ? row(e) : [d.serial, '', badge('unseen'), '', muted('The host lists this card, but no explored BMC has its serial.')];
  })]);
}

// linked makes each MAC in a detail a link.
const linked = text => text.split(/\b((?:[0-9a-f]{2}:){5}[0-9a-f]{2})\b/).map((part, i) => i % 2 ? machineLink(part) : part);

const nextStep = ({text, commands}) => [
  (text || commands?.length > 0) && h('p', null, h('strong', null, 'Next step: '), advice(text)),
  commands?.map(c => h('p', null, c.when && `${c.when}: `, h('code', {class: 'command'}, c.line))),
];

function standing(x) {
  const names = Object.keys(phases), at = x.phase ? names.indexOf(x.phase) : names.length;
  const problem = (condition, r, ...more) => h('div', {class: `problem ${condition}`},
    h('p', null, r.reason && [reasonLink(r.reason), r.detail && ': '], linked(r.detail)),
    r === x && x.waits_for.map(e => h('p', null, `It waits for ${kinds[e.kind] ?? 'BMC'} `, machineLink(e.mac, title(e)), e.reason && [': ', reasonLink(e.reason), e.detail && ': ', linked(e.detail)])),
    // The explanation's own step is the more exact, where it is about this reason.
    r === x || r.reason === x.root_cause ? nextStep(x.next_step) : nextStep({text: r.action}),
    h('p', {class: 'small muted'}, r.since && h('span', null, 'Since ', time(r.since)), more));
  return h('section', {class: 'card', id: 'standing'},
    h('ol', {class: 'steps'}, names.map((name, i) =>
      h('li', {class: i > at && 'muted', 'aria-current': i === at && 'step'}, sign(i < at ? 'ready' : i === at ? conditionOf(x) : 'skipped'), phases[name]))),
    x.phase && problem(conditionOf(x), x, x.next_try && h('span', null, 'Next try ', time(x.next_try))),
    x.alerts?.map(a => problem('alert', a)));
}

// The tone and the word for a finding, by its severity. One that is waived has those of a note.
const severities = {
  reject: ['rejected', 'Rejects'], unverified: ['unverified', 'Not verified'], pending: ['pending', 'Pending'], note: ['skipped', 'Note'],
};

function acceptance({findings, inspected_at: at}) {
  const rank = f => Object.keys(severities).indexOf(f.waiver ? 'note' : f.severity);
  const finding = f => {
    const [tone, word] = f.waiver ? ['skipped', 'Waived'] : severities[f.severity];
    return h('li', null, sign(tone), h('div', null,
      h('div', {class: 'line'}, h('strong', null, `${word}: ${f.cause}`), muted('check ', mono(f.check))),
      h('p', null, advice(f.detail)),
      f.waiver && h('p', {class: 'muted'}, `Waived by ${f.waiver.who}, `, time(f.waiver.at), `: ${f.waiver.reason}`)));
  };
  return h('section', {class: 'card', id: 'findings'},
    h('div', {class: 'line'}, h('h2', null, 'Findings'), at && h('span', {class: 'small muted'}, 'Parts read ', time(at))),
    findings.length ? h('ul', {class: 'reasons'}, findings.toSorted((a, b) => rank(a) - rank(b)).map(finding)) : h('p', {class: 'muted'}, 'No check has found anything.'));
}

function details(x, report = {}, m = {}, host) {
  const rows = [
    ['BMC MAC', mono(x.mac)], ['BMC address', mono(x.ip)], ['Segment', x.segment], ['Switch port', x.circuit_id],
    ['Serial', mono(x.serial)], ['Expected serial', x.expected_serial !== x.serial && mono(x.expected_serial)],
    ['Entry', !x.expected && x.kind !== 'dpu' && 'None'], ['Machine id', mono(x.machine_id)],
    ['Host', host && [machineLink(host.mac, title(host)), m.primary && muted(' boots through this DPU')]],
    ['Rack', rackLink(x.rack)], ['Slot', x.slot], ['Description', m.description],
    ['Labels', Object.entries(m.labels ?? {}).map(([k, v]) => `${k}=${v}`).join(', ')],
    ['Part number', report.part_number], ['SKU', m.sku || report.sku], ['Power', report.power], ['Mode', report.dpu?.mode],
    ['Boot MAC', mono(m.boot_mac)], ['Admin address', mono(m.admin_ip)], ['Loopback address', mono(m.loopback_ip)], ['ASN', m.asn],
    ['DHCP vendor class', x.vendor_class], ['Lease ends', time(x.lease_ends)], ['Last explored', time(x.explored_at)],
    ['Warnings', report.warnings?.length && report.warnings.map(w => h('div', null, w))],
  ];
  return facts(rows);
}

const facts = rows => h('dl', {class: 'facts'}, rows.filter(([, value]) => value).map(([label, value]) => h('div', null, h('dt', null, label), h('dd', null, value))));

function firmware(report) {
  const rows = [['BMC', report.bmc_firmware], ...(report.firmware ?? []).map(f => [f.id, f.version])].filter(([, version]) => version);
  return [
    rows.length ? facts(rows.map(([id, version]) => [id, mono(version)])) : empty('The BMC lists none.'),
    report.firmware_incomplete && h('p', {class: 'small muted'}, 'Part of the list could not be read.'),
  ];
}

// Inspection is in the history, though it is no phase of ingestion.
const stages = {...phases, inspection: 'Inspection'};

function timeline(moments) {
  const gap = i => i > 0 ? (Date.parse(moments[i].at) - Date.parse(moments[i - 1].at)) / 1000 : 0;
  return h('ol', {class: 'timeline'}, moments.map((m, i) => h('li', null,
    muted(time(m.at)),
    h('div', null, m.phase && `${stages[m.phase]}: `, h('span', {class: m.what === 'blocked' && 'bad'}, m.what.replaceAll('_', ' ')),
      gap(i) >= 1 && muted(` +${duration(gap(i))}`), m.detail && h('div', {class: 'small muted'}, m.detail)))));
}
