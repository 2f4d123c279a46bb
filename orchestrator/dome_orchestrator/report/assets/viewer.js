// Puts the page together. A report has one update, embedded; a live page fetches many.
//
// The mission's script has defined `mission`, with:
//   panels(setting)              its charts
//   draw(view, index)            one frame of the replay
//   key                          a symbol, a colour and a meaning for each thing that it draws
// and if it needs them:
//   readWorld(part, i)           a frame's fields, from its charts' `add_world`
//   readRobot(numbers, width)    a robot's fields, from its charts' `replayed` columns
//   hidden                       the ids of controls that it has no use for
//   carryOver(previous, update)  keeps in a live update what only earlier ones had

const embedded = JSON.parse(byId("data").textContent);
const { setting } = embedded;
const view = { setting, frames: new Frames(setting), stage: new Stage(byId("scene")) };
const panels = makePanels(setting);
const player = new Player(setting, view.frames, (index) => {
  mission.draw(view, index);
  for (const [chart] of panels) chart.markTime(view.frames.list[index].step * setting.dt);
});

function take(update) {
  view.update = update;
  view.frames.add(update);
  for (const [chart, draw] of panels) draw(chart, update);
  player.show();
}

for (const [chart] of panels) chart.onSeek = (time) => player.seek(time / setting.dt);
for (const [symbol, colour, meaning] of [...mission.key, ...TEAM_KEY]) {
  const entry = html(byId("key"), "span");
  html(entry, "b", `${symbol} `).style.color = colour;
  entry.append(meaning);
}
for (const id of mission.hidden ?? []) byId(id)?.toggleAttribute("hidden", true);
byId("plane").hidden = setting.axes.length < 3;
byId("thinned").textContent = [
  setting.every > 1 && `of one step in ${setting.every.toLocaleString("en")}`,
  setting.robots < setting.team && `of the first ${setting.robots.toLocaleString("en")} robots`,
].filter(Boolean).join(", ");
byId("snapshot").onclick = (event) => {
  event.preventDefault();
  download("replay.png", byId("scene").toDataURL());
};

if (embedded.update) {
  take(embedded.update);
  player.pickSpeed();
  document.body.dataset.ready = "";
}
