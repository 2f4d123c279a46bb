// A tracking run's charts and replay.

const TRAIL_SECONDS = 8;

const mission = {
  panels: trackingPanels,
  draw: drawTracking,
  key: [
    ["★", INK, "target"], ["☆", INK, "where it will be"], ["◆", "#0072b2", "social prediction and radius"],
    ["×", "#0072b2", "onboard prediction"], ["━", LINK, "trust, at the trusting end"],
  ],
  readWorld: (part, i) => ({ target: knownPoint(part.now[i]), ahead: knownPoint(part.ahead[i]) }),
  readRobot: (numbers, width) => ({
    onboard: knownPoint(numbers.slice(0, width)),
    social: knownPoint(numbers.slice(width, 2 * width)),
    radius: numbers[2 * width],
    heading: numbers[2 * width + 1] ?? null,
    sightAge: numbers[2 * width + 2] ?? null,
  }),
};

function trackingPanels(setting) {
  const { colours, robots } = setting;
  const sources = (means) => [
    { label: "Onboard", colour: "#8c8c8c", values: means[0] },
    { label: "Local", colour: colours[4], values: means[1] },
    { label: "Social", colour: colours[0], values: means[2] },
  ];
  const ahead = `${short(setting.horizon * setting.dt)} s ahead`;

  function eachRobot(chart, update) {
    const { byRobot, bySource } = update.curves, named = robots <= NAMED_ROBOTS;
    const series = byRobot.means.map((values, robot) => ({
      values,
      name: `Robot ${robot}`,
      label: robot === 0 ? (named ? "Robot 0" : "Each robot") : named && String(robot),
      colour: named ? colours[robot] : colours[5],
      opacity: named ? 0.9 : Math.max(0.12, 8 / robots),
      width: 1.2,
    }));
    if (!named) {
      const every = byRobot.width / bySource.width, all = bySource.means[2];
      const values = byRobot.means[0].map((_, i) => mean(all.slice(i * every, (i + 1) * every)));
      series.push({ label: "Mean", colour: INK, values, width: 1.6 });
    }
    chart.overTime(series, "Error (m)", timeAxis(setting, update, byRobot, true));
  }

  function eachSource(chart, update) {
    const bins = update.curves.bySource;
    chart.overTime(sources(bins.means), "Mean error (m)", timeAxis(setting, update, bins, true));
  }

  function means(chart, { curves: { robotMeans } }) {
    const size = Math.ceil(robots / (robots > 24 ? 8 : 24));
    const starts = Array.from({ length: Math.ceil(robots / size) }, (_, i) => i * size);
    const names = starts.map((i) => (size > 1 ? `${i}-${Math.min(i + size, robots) - 1}` : i));
    const grouped = robotMeans.map((row) => starts.map((i) => mean(row.slice(i, i + size))));
    chart.bars(sources(grouped), names, "Robot", "Mean error (m)");
  }

  function trust(chart, { curves }) {
    chart.figure.hidden = curves.trust.flat().every((weight) => weight === null);
    chart.matrix(curves.trust, "Robot that is trusted", "Robot that trusts", "Mean weight");
  }

  return [
    [new Chart("error", "Error of each robot", `Of the social prediction, ${ahead}. Faults are shaded.`), eachRobot],
    [new Chart("gain", "What fusion gained", "Own predictor, after local fusion, and after social fusion."), means],
    [new Chart("sources", "Onboard, local and social error", "The mean over the robots."), eachSource],
    [new Chart("trust", "Who trusts whom", "The diagonal is a robot's weight on itself."), trust],
  ];
}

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

  if (up === 1) drawSurroundings(view, frame);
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
