// Follows a running swarm, and starts and lifts its faults.

const POLL_MILLISECONDS = 300;
const key = new URLSearchParams(location.search).get("key") ?? "";

async function ask(path, order) {
  const headers = { "X-Key": key, "Content-Type": "application/json" };
  const response = await fetch(path, order ? { method: "POST", headers, body: JSON.stringify(order) } : { headers });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

async function command(verb, order) {
  byId("answer").textContent = "";
  try {
    await ask(verb, order);
  } catch (error) {
    byId("answer").textContent = error.message;
  }
}

let listed = "";
function listFaults(faults, time) {
  const active = [...faults.entries()].filter(([, { at, until }]) => at <= time + 1 && (until ?? Infinity) > time);
  // Buttons are made anew only when they change, or a click could land between two of them.
  if (listed === (listed = JSON.stringify(active))) return;
  byId("active").replaceChildren();
  for (const [fault, { label }] of active) {
    html(byId("active"), "button", `Lift ${label}`).onclick = () => command("lift", { fault });
  }
}

function finish(message) {
  for (const button of byId("controls").querySelectorAll("button")) button.disabled = true;
  byId("answer").textContent = message;
  Object.assign(player, { waitsForMore: false, limit: undefined });
}

async function follow(since) {
  let update;
  try {
    update = await ask(`state?since=${since}`);
  } catch (error) {
    return finish(`The swarm no longer answers (${error.message}). Its run folder has the report.`);
  }
  // The server escapes every text in it, and the page's policy runs no other script.
  byId("top").innerHTML = update.top;
  if (!update.over) mission.carryOver?.(view.update, update);
  take(update);
  view.frames.forgetOldest();
  listFaults(update.faults, update.curves.steps * setting.dt);
  // Robots report in batches, so the newest steps are still missing some of them.
  player.limit = Math.max(0, update.curves.steps - 0.4 / setting.dt);
  if (player.playing && byId("speed").value === "1") {
    player.step = Math.max(player.step, player.limit - 0.8 / setting.dt);
  }
  document.body.dataset.ready = "";
  if (update.over) return finish("The run is over. Its folder has the report.");
  setTimeout(follow, POLL_MILLISECONDS, update.next);
}

const chosen = (id) => Number(byId(id).value);
byId("robot").max = byId("other").max = setting.team - 1;
byId("crash").onclick = () => command("crash", { robot: chosen("robot") });
byId("lie").onclick = () => command("lie", { robot: chosen("robot") });
byId("cut").onclick = () => command("cut", { robot: chosen("robot"), other: chosen("other") });
player.waitsForMore = true;
player.play(true);
follow(0);
