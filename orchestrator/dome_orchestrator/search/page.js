// A search's charts and replay.

const MOST_MAPS = 300;

const mission = {
  panels: searchPanels,
  draw: drawSearch,
  key: [["×", ALARM, "target"], ["○", INK, "estimate"], ["◯", "#009e73", "field of view"]],
  hidden: ["camera", "lie"],
  carryOver: keepMaps,
};

// A live update has only the first map and the newest.
function keepMaps(previous, { search }) {
  if (!search) return;
  const kept = previous?.search?.maps.slice(-MOST_MAPS) ?? [];
  search.maps = [...kept, ...search.maps.filter(({ step }) => step > (kept.at(-1)?.step ?? -1))];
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
    [new Chart("ei", "Area left unexplored", "The exploration inefficiency."), score(1, "EI (0 to 1)")],
  ];
}

function drawSearch(view, index) {
  const { stage, update: { search } } = view, frame = view.frames.list[index];
  if (!search) return;
  const { side, radius, maps } = search;
  stage.begin([side / 2, side / 2], [0.66 * side, 0.51 * side], 1, "xy");
  const map = maps.findLast(({ step }) => step <= frame.step + (view.setting.every - 1)) ?? maps[0];
  if (map) {
    map.picture ??= mapPicture(map);
    const [left, top] = stage.toScreen([0, side]), size = side * stage.zoom;
    stage.pen.imageSmoothingEnabled = false;
    stage.pen.drawImage(map.picture, left, top, size, size);
    for (let i = 0; i < 60; i++) {
      stage.pen.fillStyle = `rgb(${shade(1 - i / 59)})`;
      stage.pen.fillRect(left + size + 8, top + 24 + 2 * i, 8, 2);
    }
    stage.text("PHD", left + size + 8, top + 10, INK, "left");
    search.shades.forEach((power, i) => stage.text(power ? `1e${power}` : 1, left + size + 19, top + 140 - 112 * i, INK, "left"));
    byId("thinned").textContent = `with robot ${map.robot}'s map, in targets a cell`;
  }
  stage.line([[0, 0], [side, 0], [side, side], [0, side], [0, 0]], SOFT, 1);
  frame.robots.forEach(({ position }) => position && stage.circle(position, radius * stage.zoom, "#009e7322", "#009e73"));
  drawTeam(view, index, 0.45);
  for (const estimate of map?.estimates ?? []) stage.circle(estimate, 5.5, null, INK, 1.2);
  for (const target of map?.targets ?? []) stage.cross(target, 3, ALARM);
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
