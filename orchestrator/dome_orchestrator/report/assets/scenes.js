// What the replay draws in every mission. `view` holds the setting, frames, stage and newest update.

const LINK = "#44505e";
const TEAM_KEY = [["●", "#0072b2", "robot"], ["○", ALARM, "fault"], ["╌", ALARM, "link down"], ["┄", LINK, "older share"]];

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

// Seen from above: each sensor's view, shaded while it has the target, and the obstacles.
function drawSurroundings({ setting, stage }, frame) {
  frame.robots.forEach(({ position, heading, sightAge }, robot) => {
    if (!setting.views[robot] || !position || heading === null) return;
    const [reach, angle] = setting.views[robot], colour = robotColour(setting, robot);
    const centre = stage.toScreen(position), sees = sightAge !== null && sightAge <= 1;
    stage.pen.beginPath();
    if (angle < 6.28) stage.pen.moveTo(...centre);
    stage.pen.arc(...centre, Math.min(reach * stage.zoom, 1e5), -heading - angle / 2, -heading + angle / 2);
    stage.pen.closePath();
    stage.paint(sees ? `${colour}12` : null, `${colour}38`);
  });
  for (const [x1, y1, x2, y2, radius] of setting.obstacles) {
    if (radius) stage.circle([x1, y1], radius * stage.zoom, "#c4cad2", "#8a94a0");
    else stage.line([[x1, y1], [x2, y2]], "#6b7580", 3);
  }
}
