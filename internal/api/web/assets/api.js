// Requests to Muster, and the token that goes with them.

const tokenKey = 'muster-token';
let token = '';

// A browser may refuse storage; the token then lasts until the page is left.
function stored(use) {
  try { use(); } catch { /* see above */ }
}

stored(() => { token = sessionStorage.getItem(tokenKey) ?? localStorage.getItem(tokenKey) ?? ''; });

export const hasToken = () => token !== '';

export function setToken(value, remember) {
  token = value;
  stored(() => {
    sessionStorage.removeItem(tokenKey);
    localStorage.removeItem(tokenKey);
    if (value) (remember ? localStorage : sessionStorage).setItem(tokenKey, value);
  });
}

// Failure is a request that did not succeed. Its status is 0 if there was no answer.
export class Failure extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// get asks a route. The URL is relative, so that the page works under a proxy's prefix.
export async function get(path, query = {}, seconds = 10) {
  // A header is bytes.
  const headers = token ? {Authorization: 'Bearer ' + String.fromCharCode(...new TextEncoder().encode(token))} : {};
  const search = String(new URLSearchParams(query));
  let response, text;
  try {
    response = await fetch(`api/v1/${path}${search && '?' + search}`, {headers, signal: AbortSignal.timeout(seconds * 1000)});
    text = await response.text();
  } catch (error) {
    throw new Failure(0, error.name === 'TimeoutError' ? `no reply came in ${seconds} s` : 'the connection failed');
  }
  let body;
  try {
    body = JSON.parse(text);
  } catch {
    throw new Failure(response.status === 401 ? 401 : 0, `something else replied, with status ${response.status}`);
  }
  if (!response.ok) throw new Failure(response.status, body?.detail ?? `status ${response.status}`);
  return body;
}

// survey is get for a route that may have to read the whole site first.
export const survey = (path, query) => get(path, query, 65);
