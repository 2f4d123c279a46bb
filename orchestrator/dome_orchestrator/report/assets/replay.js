// The replay's frames, its controls, and a canvas with axes in metres.

const HELD = 200; // Added to the trust in a share from an earlier step.

const knownPoint = (numbers) => (numbers.includes(null) ? null : numbers);

class Frames {
  constructor(setting) {
    this.setting = setting;
    this.list = [];
    this.byStep = new Map();
  }

  at(step) {
    if (!this.byStep.has(step)) this.byStep.set(step, { step, robots: [] });
    return this.byStep.get(step);
  }

  add({ world, rows }) {
    const width = this.setting.axes.length;
    for (const part of world) {
      part.step.forEach((step, i) => Object.assign(this.at(step), mission.readWorld(part, i)));
    }
    for (const part of rows) {
      let offset = 0;
      part.step.forEach((step, i) => {
        const places = part.places[i], end = offset + part.degree[i];
        const position = knownPoint(places.slice(0, width)), more = mission.readRobot?.(places.slice(width), width);
        const [heard, trust] = [part.heard.slice(offset, end), part.trust.slice(offset, end)];
        this.at(step).robots[part.robot[i]] = { position, heard, trust, ...more };
        offset = end;
      });
    }
    this.list = [...this.byStep.values()].sort((a, b) => a.step - b.step);
  }

  forgetOldest() {
    const spare = Math.max(0, this.list.length - this.setting.mostFrames);
    for (const { step } of this.list.splice(0, spare)) this.byStep.delete(step);
  }

  // The last frame that is not after `step`.
  indexOf(step) {
    return Math.max(0, this.list.findLastIndex((frame) => frame.step <= step + 1e-6));
  }

  // A robot that is away is drawn where it last reported.
  lastPosition(index, robot) {
    while (index >= 0 && !this.list[index].robots[robot]?.position) index--;
    return this.list[index]?.robots[robot].position;
  }
}

class Stage {
  constructor(canvas) {
    this.canvas = canvas;
    this.pen = canvas.getContext("2d");
  }

  // Clears the canvas, and fits it at equal scale around `centre`, with `half` metres to each side.
  begin(centre, half, up, names) {
    const { canvas, pen } = this, [width, height] = [canvas.clientWidth, canvas.clientHeight];
    const density = Math.max(2, devicePixelRatio);
    [canvas.width, canvas.height] = [width * density, height * density];
    pen.scale(density, density);
    pen.fillStyle = "white";
    pen.fillRect(0, 0, width, height);
    const [left, top, right, bottom] = [62, 4, width - 4, height - 34];
    Object.assign(this, { left, top, right, bottom });
    this.zoom = Math.min((right - left) / 2 / half[0], (bottom - top) / 2 / half[1]);
    const x = (value) => (left + right) / 2 + (value - centre[0]) * this.zoom;
    const y = (value) => (top + bottom) / 2 - (value - centre[1]) * this.zoom;
    this.toScreen = (point) => [x(point[0]), y(point[up])];
    const reach = [right - left, bottom - top].map((pixels) => pixels / 2 / this.zoom);
    for (const mark of ticks(centre[0] - reach[0], centre[0] + reach[0], (right - left) / 75)) {
      this.stroke([[x(mark), top], [x(mark), bottom]], GRID);
      if (x(mark) < right - 16) this.text(mark, x(mark), bottom + 10);
    }
    for (const mark of ticks(centre[1] - reach[1], centre[1] + reach[1], (bottom - top) / 75)) {
      this.stroke([[left, y(mark)], [right, y(mark)]], GRID);
      this.text(mark, left - 5, y(mark), INK, "right");
    }
    this.text(`${names[0]} (m)`, (left + right) / 2, height - 8);
    pen.save();
    pen.translate(8, (top + bottom) / 2);
    pen.rotate(-Math.PI / 2);
    this.text(`${names[up]} (m)`, 0, 0);
    pen.restore();
    pen.beginPath();
    pen.rect(left, top, right - left, bottom - top);
    this.paint(null, SOFT, 0.7);
    pen.clip();
  }

  text(words, x, y, colour = INK, textAlign = "center", weight = "normal") {
    const font = `${weight} 11px ${FONT}`;
    Object.assign(this.pen, { font, fillStyle: colour, textAlign, textBaseline: "middle" });
    this.pen.fillText(words, x, y);
  }

  paint(fill, stroke, lineWidth = 1, dash = []) {
    const { pen } = this;
    Object.assign(pen, { fillStyle: fill ?? INK, strokeStyle: stroke ?? INK, lineWidth, lineJoin: "round" });
    pen.setLineDash(dash);
    if (fill) pen.fill();
    if (stroke) pen.stroke();
  }

  // A null among `pixels` breaks the line.
  stroke(pixels, colour, width, dash) {
    this.pen.beginPath();
    pixels.forEach((pixel, i) => pixel && this.pen[pixels[i - 1] ? "lineTo" : "moveTo"](...pixel));
    this.paint(null, colour, width, dash);
  }

  line(points, colour, width, dash) {
    this.stroke(points.map((point) => point && this.toScreen(point)), colour, width, dash);
  }

  circle(point, pixels, fill, stroke, width, dash) {
    this.pen.beginPath();
    this.pen.arc(...this.toScreen(point), Math.min(Math.abs(pixels), 1e5), 0, 2 * Math.PI);
    this.paint(fill, stroke, width, dash);
  }

  // A star with `tips` points; 4 shallow ones make a diamond.
  star(point, pixels, tips, depth, fill, stroke) {
    const [x, y] = this.toScreen(point);
    this.pen.beginPath();
    for (let i = 0; i < 2 * tips; i++) {
      const reach = i % 2 ? pixels * depth : pixels, angle = (i * Math.PI) / tips;
      this.pen.lineTo(x + reach * Math.sin(angle), y - reach * Math.cos(angle));
    }
    this.pen.closePath();
    this.paint(fill, stroke, 1.2);
  }

  cross(point, pixels, colour, width = 1.6) {
    const [x, y] = this.toScreen(point), d = pixels;
    this.stroke([[x - d, y - d], [x + d, y + d], null, [x - d, y + d], [x + d, y - d]], colour, width);
  }
}

class Player {
  constructor(setting, frames, draw) {
    Object.assign(this, { setting, frames, draw, step: 0, playing: false });
    for (const speed of [0.25, 1, 4, 16, 64, 256, 1024]) html(byId("speed"), "option", `${speed}×`, { value: speed });
    byId("speed").value = 1;
    byId("play").onclick = () => {
      if (!this.playing && !this.waitsForMore && this.step >= this.lastStep) this.step = 0;
      this.play(!this.playing);
    };
    byId("slider").oninput = ({ target }) => this.seek(frames.list[target.value]?.step ?? 0);
    byId("camera").onchange = byId("plane").onchange = () => this.show();
    new ResizeObserver(() => this.show()).observe(byId("scene"));
  }

  get lastStep() {
    return this.limit ?? this.frames.list.at(-1)?.step ?? 0;
  }

  // The slowest speed that shows the whole run within a minute.
  pickSpeed() {
    const speeds = [...byId("speed").options].map(({ value }) => Number(value));
    const needed = Math.max(1, (this.lastStep * this.setting.dt) / 60);
    byId("speed").value = speeds.find((speed) => speed >= needed) ?? speeds.at(-1);
  }

  seek(step) {
    this.play(false);
    this.step = step;
    this.show();
  }

  play(playing) {
    this.playing = playing;
    byId("play").textContent = playing ? "Pause" : "Play";
    cancelAnimationFrame(this.request);
    let before;
    const advance = (now) => {
      const steps = (((now - (before ?? now)) / 1000) * byId("speed").value) / this.setting.dt;
      [before, this.step] = [now, Math.min(this.step + steps, this.lastStep)];
      if (this.frames.list[this.frames.indexOf(this.step)] !== this.shown) this.show();
      if (this.step >= this.lastStep && !this.waitsForMore) return this.play(false);
      this.request = requestAnimationFrame(advance);
    };
    if (playing) this.request = requestAnimationFrame(advance);
  }

  show() {
    const index = this.frames.indexOf(this.step), { dt } = this.setting;
    this.shown = this.frames.list[index];
    if (!this.shown) return;
    Object.assign(byId("slider"), { max: this.frames.list.length - 1, value: index });
    const decimals = Math.max(0, Math.ceil(-Math.log10(dt) - 1e-9));
    byId("clock").textContent = `${(this.shown.step * dt).toFixed(decimals)} s`;
    this.draw(index);
  }
}
