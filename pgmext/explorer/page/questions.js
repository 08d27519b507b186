// Questions to the server. An answer is only ever shown for the latest question of its kind.

const latest = new Map();

// Resolves to the answer, which may be `{error}`. Never resolves once it is dropped or asked anew.
export async function ask(question, body = {}, kind = question) {
  drop(kind);
  const controller = new AbortController();
  latest.set(kind, controller);
  const answer = await fetch(question, { method: "POST", body: JSON.stringify(body), signal: controller.signal })
    .then((response) => response.json().catch(() => ({ error: "pgmext failed. Its terminal has the details." })))
    .catch(() => ({ error: "pgmext is not answering. Start it again and reload: the address holds your findings." }));
  return controller.signal.aborted ? new Promise(() => {}) : answer;
}

export function drop(...kinds) {
  for (const kind of kinds) latest.get(kind)?.abort();
}
