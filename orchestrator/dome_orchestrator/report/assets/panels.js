// The charts' common parts. A panel is a chart and a function that draws it from an update.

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

function makePanels(setting) {
  function shares(chart, update) {
    const bins = update.curves.received;
    const series = [{ values: bins.means[0], colour: setting.colours[2], width: 1.6 }];
    chart.overTime(series, "Shares a step", timeAxis(setting, update, bins));
  }
  return [
    ...mission.panels(setting),
    [new Chart("shares", "Shares received", "The mean over the robots that are running."), shares],
  ];
}

function mean(values) {
  const known = values.filter((value) => value !== null);
  return known.length ? known.reduce((sum, value) => sum + value) / known.length : null;
}
