// Puts the page together. A report has one update, embedded; a live page fetches many.

const embedded = JSON.parse(byId("data").textContent);
const { setting } = embedded;
const view = { setting, frames: new Frames(setting), stage: new Stage(byId("scene")) };
const panels = makePanels(setting);
const player = new Player(setting, view.frames, (index) => {
  (setting.mission === "search" ? drawSearch : drawTracking)(view, index);
  for (const [chart] of panels) chart.markTime(view.frames.list[index].step * setting.dt);
});

function take(update) {
  view.update = update;
  view.frames.add(update);
  for (const [chart, draw] of panels) draw(chart, update);
  player.show();
}

for (const [chart] of panels) chart.onSeek = (time) => player.seek(time / setting.dt);
for (const [symbol, colour, meaning] of KEYS[setting.mission]) {
  const entry = html(byId("key"), "span");
  html(entry, "b", `${symbol} `).style.color = colour;
  entry.append(meaning);
}
byId("camera").hidden = setting.mission === "search";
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
