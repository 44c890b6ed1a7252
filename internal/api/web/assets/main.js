// Routing, refreshing, the token prompt, and saying when Muster does not answer.

import {Failure, hasToken, setToken} from './api.js';
import {h, patch} from './dom.js';
import {rack, reason, search} from './lists.js';
import {machine} from './machine.js';
import {overview} from './overview.js';
import {clock, empty, heading, href} from './parts.js';

const $ = id => document.getElementById(id);
const views = new Map(Object.entries({'': overview, machine, rack, reason, search}));
const retrySeconds = 3;

// visit is the showing of one view. It ends when the URL or the token changes.
let visit = new AbortController();
let lastAnswer;
// failures holds the error of each of the view's loops that is failing.
const failures = new Map();

function report() {
  const error = [...failures.values()].sort((a, b) => (a.status ?? 999) - (b.status ?? 999))[0];
  const what = !(error instanceof Failure) ? 'This page failed' : error.status === 0 ? 'Muster does not answer' : 'Muster cannot show this';
  $('trouble').hidden = !error;
  $('view').classList.toggle('stale', Boolean(error));
  patch($('trouble'), error && [
    h('strong', null, what), `: ${error.message}. `,
    lastAnswer && $('view').textContent !== '' && `What you see is from ${clock(lastAnswer)}. `, 'The page keeps trying.',
  ]);
  $('live').className = error ? 'down' : 'up';
  patch($('live'), $('login').hidden && (error ? 'Not live' : lastAnswer && 'Live'));
}

const sleep = seconds => new Promise(resolve => setTimeout(resolve, seconds * 1000));

async function visible(signal) {
  while (document.hidden && !signal.aborted) {
    await new Promise(resolve => document.addEventListener('visibilitychange', resolve, {once: true}));
  }
}

// repeat runs step now, and again that many seconds after each run, while the page can be seen.
// A step that had nothing to ask returns false.
async function repeat(signal, seconds, step) {
  for (await visible(signal); !signal.aborted; await visible(signal)) {
    let failure, asked;
    try {
      asked = await step() !== false;
    } catch (error) {
      failure = error;
    }
    if (signal.aborted) return;
    if (failure?.status === 401) return askForToken();
    if (failure) {
      if (!(failure instanceof Failure)) console.error(failure);
      failures.set(step, failure);
    } else {
      failures.delete(step);
      if (asked && failures.size === 0) lastAnswer = Date.now();
    }
    report();
    await sleep(failure ? retrySeconds : seconds);
  }
}

function reset() {
  visit.abort();
  visit = new AbortController();
  failures.clear();
  $('view').replaceChildren();
}

// Nothing is asked while the prompt shows: wrong tokens count against the address.
function askForToken() {
  reset();
  patch($('refusal'), hasToken() && 'Muster refused that token.');
  setToken('');
  $('login').hidden = false;
  $('forget').hidden = true;
  $('token').focus();
  report();
}

function parseHash() {
  try {
    return location.hash.replace(/^#\/?/, '').split('/').map(decodeURIComponent);
  } catch {
    return ['malformed'];
  }
}

function route() {
  reset();
  $('login').hidden = true;
  $('forget').hidden = !hasToken();
  const [name, ...args] = parseHash(), {signal} = visit;
  // Each visit has an element of its own, so that a late answer to an earlier one shows nowhere.
  const root = $('view').appendChild(h('div', {class: 'stack'}));
  const page = {
    root, signal,
    every: (seconds, step) => repeat(signal, seconds, step),
    name: text => { if (!signal.aborted) document.title = text ? `${text} · Muster` : 'Muster'; },
  };
  page.name('');
  $('query').value = name === 'search' ? args[0] ?? '' : '';
  report();
  if (views.has(name)) views.get(name)(page, ...args);
  else patch(root, heading('No such page'), empty('The link may be cut short.'));
}

addEventListener('hashchange', () => {
  route();
  scrollTo(0, 0);
  $('view').focus({preventScroll: true});
});

addEventListener('keydown', event => {
  if (event.key === '/' && !event.ctrlKey && !event.metaKey && !event.target.closest?.('input')) {
    event.preventDefault();
    $('query').select();
    $('query').focus();
  }
});

$('search').addEventListener('submit', event => {
  event.preventDefault();
  const text = $('query').value.trim();
  if (text) location.hash = href('search', text);
});

$('login').addEventListener('submit', event => {
  event.preventDefault();
  setToken($('token').value.trim(), $('remember').checked);
  $('token').value = '';
  route();
});

$('forget').addEventListener('click', () => {
  setToken('');
  route();
});

route();
