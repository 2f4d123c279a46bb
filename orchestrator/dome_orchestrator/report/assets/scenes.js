// What the replay draws for each mission. `view` holds the setting, frames, stage and newest update.

const LINK = "#44505e", TRAIL_SECONDS = 8;
const TEAM_KEY = [["●", "#0072b2", "robot"], ["○", ALARM, "fault"], ["╌", ALARM, "link down"], ["┄", LINK, "older share"]];
const KEYS = {
  track: [
    ["★", INK, "target"], ["☆", INK, "where it will be"], ["◆", "#0072b2", "social prediction and radius"],
    ["×", "#0072b2", "onboard prediction"], ["━", LINK, "trust, at the trusting end"], ...TEAM_KEY,
  ],
  search: [["×", ALARM, "target"], ["○", INK, "estimate"], ["◯", "#009e73", "field of view"], ...TEAM_KEY],
};

function boxAround(points, up) {
  const spans = [0, up].map((axis) => extent(points.map((point) => point[axis])));
  return {
    centre: spans.map(([low, high]) => (low + high) / 2),
    half: spans.map(([low, high]) => (high - low) / 2),
  };
}

function drawTracking(view, index) {
  const { setting, stage } = view, { list } = view.frames, frame = list[index];
  const up = Number(byId("plane").value), camera = byId("camera").value, follows = camera !== "whole";
  const subjects = ({ target, ahead, robots }) => {
    const team = camera === "target" && target ? [] : robots.map((robot) => robot.position);
    return [target, ahead, ...team].filter(Boolean);
  };
  const { centre, half } = boxAround(follows ? subjects(frame) : list.flatMap(subjects), up);
  if (follows) {
    // The zoom goes by the frames around this one too, or it would flutter.
    const nearby = list.slice(Math.max(0, index - 20), index + 21);
    const sizes = nearby.map((each) => boxAround(subjects(each), up).half);
    for (const axis of [0, 1]) half[axis] = Math.max(half[axis], 1.15 * mean(sizes.map((size) => size[axis])));
  }
  stage.begin(centre, half.map((size) => 1.08 * size + 0.7 * setting.scale), up, setting.axes);

  const path = list.map((each) => each.target);
  const trail = follows ? Math.max(2, Math.round(TRAIL_SECONDS / setting.dt / setting.every)) : path.length;
  stage.line(path.slice(index, index + trail), "#a5aeb9", 1.2, [2, 3]);
  stage.line(path.slice(Math.max(0, index - trail), index + 1), "#8a94a0", 1.5);
  const faint = setting.robots > 30;
  frame.robots.forEach(({ onboard, social, radius }, robot) => {
    const colour = robotColour(setting, robot);
    if (social && radius !== null) {
      stage.circle(social, radius * stage.zoom, faint ? null : `${colour}0c`, colour + (faint ? "20" : "80"));
    }
    if (onboard) stage.cross(onboard, faint ? 2 : 3.5, colour + (faint ? "60" : "ff"));
  });
  drawTeam(view, index);
  frame.robots.forEach(({ social }, robot) => {
    if (social) stage.star(social, faint ? 3.5 : 6, 4, 0.71, robotColour(setting, robot), "white");
  });
  if (frame.ahead) stage.star(frame.ahead, 10, 5, 0.45, null, INK);
  if (frame.target) stage.star(frame.target, 11, 5, 0.45, INK, "white");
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

// The pairs that would hear each other if nothing were dropped.
function linkedPairs({ pairs, radioRange }, places) {
  if (radioRange === null) return pairs;
  const near = (a, b) => a && b && Math.hypot(...a.map((value, axis) => value - b[axis])) <= radioRange;
  return places.flatMap((a, i) => places.flatMap((b, j) => (i < j && near(a, b) ? [[i, j]] : [])));
}

// Each link is drawn in halves: the half at a robot shows what that robot heard, and its trust.
function drawTeam({ setting, frames, stage, update }, index, size = 1) {
  const { robots, step } = frames.list[index], time = (step + 1e-6) * setting.dt;
  const places = Array.from({ length: setting.robots }, (_, robot) => frames.lastPosition(index, robot));
  const half = (own, other) => [places[own], places[own].map((value, axis) => (value + places[other][axis]) / 2)];
  const links = robots.reduce((sum, { heard }) => sum + heard.length, 0);
  stage.pen.globalAlpha = Math.min(0.85, Math.max(0.06, 25 / links, 2 * setting.robots / links - 0.1));
  robots.forEach(({ heard, trust }, robot) => heard.forEach((other, i) => {
    if (!places[robot] || !places[other]) return;
    const held = trust[i] >= HELD - 1, percent = trust[i] - (held ? HELD : 0);
    const width = percent < 0 ? 1 : 0.6 + (percent / 100) * (setting.robots > 30 ? 3 : 8);
    stage.line(half(robot, other), LINK, width, held ? [1.5, 2.5] : []);
  }));
  for (const pair of linkedPairs(setting, places)) {
    for (const [own, other] of [pair, pair.toReversed()]) {
      const heard = robots[own]?.heard ?? [];
      const down = !heard.includes(other) && heard.length < setting.mostHeard;
      if (down && places[own] && places[other]) stage.line(half(own, other), ALARM, 1.4, [5, 4]);
    }
  }
  stage.pen.globalAlpha = 1;

  const active = update.faults.filter(({ at, until }) => at <= time && time < (until ?? Infinity));
  const pixels = (setting.robots > 30 ? 3.5 : 9) * size;
  places.forEach((place, robot) => {
    if (!place) return;
    const colour = robotColour(setting, robot), [x, y] = stage.toScreen(place), away = !robots[robot];
    stage.circle(place, pixels, away ? "white" : colour, away ? colour : "white", 1.5);
    if (pixels > 6) stage.text(robot, x, y + 0.5, away ? INK : "white", "center", "bold");
    else if (setting.robots <= 30) stage.text(robot, x - 7, y - 9, colour, "right", "bold");
    if (active.some((fault) => fault.robots.includes(robot))) stage.circle(place, pixels + 4, null, ALARM, 2);
  });
  active.slice(0, 6).forEach(({ label }, i) => stage.text(label, stage.left + 8, stage.top + 12 + 15 * i, ALARM, "left", "bold"));
}
