// Which charts each mission has. A panel is a chart and a function that draws it from an update.

const NAMED_ROBOTS = 8;

function robotColour(setting, robot) {
  return setting.robots <= NAMED_ROBOTS ? setting.colours[robot] : setting.colours[0];
}

function timeAxis(setting, update, bins, mayBeLog = false) {
  return {
    start: ((bins.width - 1) / 2) * setting.dt,
    interval: bins.width * setting.dt,
    duration: Math.max(update.curves.steps, 1) * setting.dt,
    faults: update.faults,
    mayBeLog,
  };
}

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

function makePanels(setting) {
  function shares(chart, update) {
    const bins = update.curves.received;
    const series = [{ values: bins.means[0], colour: setting.colours[2], width: 1.6 }];
    chart.overTime(series, "Shares a step", timeAxis(setting, update, bins));
  }
  return [
    ...(setting.mission === "search" ? searchPanels : trackingPanels)(setting),
    [new Chart("shares", "Shares received", "The mean over the robots that are running."), shares],
  ];
}

function mean(values) {
  const known = values.filter((value) => value !== null);
  return known.length ? known.reduce((sum, value) => sum + value) / known.length : null;
}
