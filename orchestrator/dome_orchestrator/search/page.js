// A search's charts and replay.

const MOST_KEPT = 300;
const MOST_LABELS = 60;

const mission = {
  panels: searchPanels,
  draw: drawSearch,
  key: [["×", ALARM, "target"], ["○", INK, "estimate; a track has its number, and a line to its prediction"]],
  hidden: ["camera", "lie"],
  readRobot: ([heading = 0]) => ({ heading, sightAge: 0 }),
  carryOver: keepEarlier,
};

// A live update has only the first map and scene, and the newest.
function keepEarlier(previous, { search }) {
  if (!search) return;
  for (const name of ["maps", "scenes"]) {
    const kept = previous?.search?.[name].slice(-MOST_KEPT) ?? [];
    search[name] = [...kept, ...search[name].filter(({ step }) => step > (kept.at(-1)?.step ?? -1))];
  }
}

function searchPanels(setting) {
  const score = (index, unit) => (chart, update) => {
    if (!update.search) return;
    const bins = update.search.scores;
    const series = [{ values: bins.means[index], colour: setting.colours[0], width: 1.8 }];
    chart.overTime(series, unit, timeAxis(setting, update, bins));
  };
  return [
    [new Chart("ospa", "Error of the estimated targets", "The mean over the robots. Faults are shaded."), score(0, "OSPA (m)")],
    [new Chart("gospa", "Error of all targets together", "Distances, and half the cut-off for each missed or false one."), score(2, "GOSPA (m)")],
    [new Chart("found", "Targets found", "The estimates that a robot has."), score(3, "Estimates")],
    [new Chart("ei", "Area left unexplored", "The exploration inefficiency."), score(1, "EI (0 to 1)")],
  ];
}

function drawSearch(view, index) {
  const { stage, setting, update: { search } } = view, frame = view.frames.list[index];
  if (!search) return;
  const [left, bottom] = setting.corner, [width, height] = setting.size, [right, top] = [left + width, bottom + height];
  const newest = (list) => list.findLast(({ step }) => step <= frame.step + (setting.every - 1)) ?? list[0];
  const map = newest(search.maps), scene = newest(search.scenes);
  stage.begin([left + width / 2, bottom + height / 2], [0.66 * width, 0.51 * height], 1, "xy");
  if (map) drawMap(view, map, search.shades);
  stage.line([[left, bottom], [right, bottom], [right, top], [left, top], [left, bottom]], SOFT, 1);
  drawSurroundings(view, frame);
  drawTeam(view, index, 0.45);
  if (!scene) return;
  drawEstimates(stage, scene, search);
  for (const target of scene.targets) stage.cross(target, 3, ALARM);
  const doubted = scene.distrusted.length ? `; it distrusts robot ${scene.distrusted.join(", ")}` : "";
  byId("thinned").textContent = setting.hasTracks
    ? `with robot ${scene.robot}'s tracks${doubted}. The shading is the targets that the team has yet to find, in a cell`
    : `with robot ${scene.robot}'s map, in targets a cell`;
}

function drawMap({ stage, setting }, map, powers) {
  map.picture ??= mapPicture(map);
  const [width, height] = setting.size, side = Math.max(width, height), cell = side / map.cells;
  const [left, top] = stage.toScreen([setting.corner[0], setting.corner[1] + height]), right = left + width * stage.zoom;
  const ground = [0, (side - height) / cell, width / cell, height / cell];
  stage.pen.imageSmoothingEnabled = false;
  stage.pen.globalAlpha = setting.hasTracks ? 0.45 : 1;
  stage.pen.drawImage(map.picture, ...ground, left, top, width * stage.zoom, height * stage.zoom);
  for (let i = 0; i < 60; i++) {
    stage.pen.fillStyle = `rgb(${shade(1 - i / 59)})`;
    stage.pen.fillRect(right + 8, top + 24 + 2 * i, 8, 2);
  }
  stage.pen.globalAlpha = 1;
  stage.text(setting.hasTracks ? "Unfound" : "PHD", right + 8, top + 10, INK, "left");
  powers.forEach((power, i) => stage.text(power ? `1e${power}` : 1, right + 19, top + 140 - 112 * i, INK, "left"));
}

function drawEstimates(stage, { estimates, identities }, search) {
  estimates.forEach(([x, y, aheadX, aheadY, radius], i) => {
    stage.circle([x, y], 5.5, null, INK, 1.2);
    if (!identities) return;
    stage.line([[x, y], [aheadX, aheadY]], INK, 1);
    stage.circle([aheadX, aheadY], radius * stage.zoom, null, "#44505e55");
    const [across, down] = stage.toScreen([x, y]);
    if (estimates.length <= MOST_LABELS) stage.text(numberOf(identities[i], search), across + 7, down - 8, INK, "left");
  });
}

// An identity is long, so tracks are numbered in the order in which they came.
const numbers = new Map();
function numberOf(identity, { scenes }) {
  if (!numbers.has(identity)) {
    for (const one of scenes.flatMap((scene) => scene.identities ?? [])) {
      if (!numbers.has(one)) numbers.set(one, numbers.size + 1);
    }
  }
  return numbers.get(identity);
}

function mapPicture({ cells, shades }) {
  const canvas = html(null, "canvas", "", { width: cells, height: cells });
  const image = new ImageData(cells, cells), bytes = atob(shades);
  for (let i = 0; i < bytes.length; i++) {
    const row = cells - 1 - Math.floor(i / cells);
    image.data.set([...shade(bytes.charCodeAt(i) / 255), 255], 4 * (row * cells + (i % cells)));
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}
