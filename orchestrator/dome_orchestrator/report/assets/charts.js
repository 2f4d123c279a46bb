// Charts as self-contained SVG, so that what is saved is what is seen. Text goes in as text nodes.

const INK = "#1d2733", SOFT = "#5a6674", GRID = "#e3e7ec", ALARM = "#d55e00";
const FONT = "DejaVu Sans, Helvetica, Arial, sans-serif";
const WIDTH = 620, HEIGHT = 222;
const byId = (id) => document.getElementById(id);
const short = (value) => String(Number(value.toPrecision(3)));

function html(parent, tag, text = "", properties = {}) {
  const node = Object.assign(document.createElement(tag), { textContent: text }, properties);
  return parent ? parent.appendChild(node) : node;
}

function svg(parent, tag, attributes, text) {
  const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  if (text !== undefined) node.textContent = text;
  return parent ? parent.appendChild(node) : node;
}

function extent(values) {
  let low = Infinity, high = -Infinity;
  for (const value of values) {
    if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  return low <= high ? [low, high] : [0, 1];
}

// About `count` round numbers between `low` and `high`.
function ticks(low, high, count) {
  const rough = (high - low) / count, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.999);
  const first = Math.ceil(low / step - 1e-9);
  const length = Math.floor(high / step + 1e-9) - first + 1;
  return Array.from({ length: length || 0 }, (_, i) => Number(((first + i) * step).toPrecision(12)));
}

// From white to dark blue. Lightness alone carries the value, so it suits any eye and any printer.
function shade(share) {
  const stops = [[247, 251, 255], [158, 202, 225], [49, 130, 189], [8, 48, 107]];
  const place = Math.min(Math.max(share, 0), 0.9999) * (stops.length - 1), i = Math.floor(place);
  return stops[i].map((part, c) => Math.round(part + (stops[i + 1][c] - part) * (place - i)));
}

function download(name, url) {
  html(null, "a", "", { download: name, href: url }).click();
}

class Chart {
  constructor(name, title, caption) {
    this.figure = html(byId("panels"), "figure", "", { id: name });
    html(this.figure, "h3", title);
    this.holder = html(this.figure, "div");
    const below = html(this.figure, "figcaption");
    this.caption = html(below, "span", caption);
    const links = html(below, "span", "", { className: "save" });
    for (const kind of ["svg", "png"]) {
      html(links, "a", kind.toUpperCase(), { href: "#" }).onclick = (event) => {
        event.preventDefault();
        this.save(`${name}.${kind}`);
      };
    }
    this.title = title;
  }

  async save(name) {
    const copy = this.root.cloneNode(true);
    copy.querySelector(".cursor")?.remove();
    const text = new XMLSerializer().serializeToString(copy);
    const url = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(text)}`;
    if (name.endsWith(".svg")) return download(name, url);
    const image = html(null, "img", "", { src: url });
    await image.decode();
    const canvas = html(null, "canvas", "", { width: 3 * WIDTH, height: 3 * HEIGHT });
    canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
    download(name, canvas.toDataURL());
  }

  clear() {
    this.root = svg(null, "svg", {
      viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": this.title,
      "font-family": FONT, "font-size": 11, fill: INK,
    });
    svg(this.root, "rect", { width: WIDTH, height: HEIGHT, fill: "white" });
    this.holder.replaceChildren(this.root);
    this.box = { left: 58, right: WIDTH - 12, top: 24, bottom: HEIGHT - 36 };
  }

  label(x, y, text, anchor = "middle", more = {}) {
    return svg(this.root, "text", { x, y, "text-anchor": anchor, ...more }, text);
  }

  nameAxes(across, up) {
    const { left, right, top, bottom } = this.box;
    this.label((left + right) / 2, HEIGHT - 4, across);
    const transform = `translate(${left - 45} ${(top + bottom) / 2}) rotate(-90)`;
    this.label(0, 0, up, "middle", { transform });
  }

  legend(entries) {
    let x = this.box.left;
    for (const { label, colour, dash } of entries.filter((entry) => entry.label)) {
      const line = { stroke: colour, "stroke-width": 3, "stroke-dasharray": dash ?? "none" };
      svg(this.root, "path", { d: `M${x} 9h14`, ...line });
      this.label(x + 18, 13, label, "start");
      x += 32 + 6.4 * label.length;
    }
  }

  // Draws the value axis, and returns its scale. It turns logarithmic if a few values dwarf the rest.
  valueAxis(values, mayBeLog) {
    const { left, right, top, bottom } = this.box;
    const positive = Float64Array.from(values.filter((value) => value > 0)).sort();
    const high = (positive.at(-1) ?? 1) * 1.05, usual = positive[positive.length >> 1];
    let marks = ticks(0, high, 6), share = (value) => value / high;
    if (mayBeLog && high > 40 * usual) {
      const [from, to] = [Math.floor(Math.log10(usual / 3)), Math.log10(high)];
      const powers = ticks(from, to, 5).filter(Number.isInteger);
      marks = powers.map((power) => Number(`1e${power}`));
      share = (value) => Math.max(0, (Math.log10(value) - from) / (to - from));
    }
    const y = (value) => bottom - share(value) * (bottom - top);
    for (const mark of marks) {
      svg(this.root, "path", { d: `M${left} ${y(mark)}H${right}`, stroke: GRID });
      this.label(left - 6, y(mark) + 4, mark >= 1e5 ? mark.toExponential() : mark, "end");
    }
    svg(this.root, "path", { d: `M${left} ${top}V${bottom}H${right}`, stroke: SOFT, fill: "none" });
    return y;
  }

  // Each of `series` has a value for every `interval` seconds, the first at `start`.
  overTime(series, unit, { start, interval, duration, faults, mayBeLog = false }) {
    this.clear();
    const { left, right, top, bottom } = this.box;
    this.x = (time) => left + (Math.min(time, duration) / duration) * (right - left);
    const free = [left, left, left];
    for (const fault of faults.filter(({ at }) => at < duration).sort((a, b) => a.at - b.at)) {
      const x = this.x(fault.at), width = Math.max(1.5, this.x(fault.until ?? duration) - x);
      const band = { x, y: top, width, height: bottom - top, fill: "#e69f00", opacity: 0.18 };
      svg(svg(this.root, "rect", { class: "fault", ...band }), "title", {}, fault.label);
      const row = free.findIndex((from) => from <= x), room = 8 + 6.5 * fault.kind.length;
      if (row < 0) continue;
      this.label(Math.min(x + 3, right - room), top + 10 + 12 * row, fault.kind, "start");
      free[row] = x + room;
    }
    const y = this.valueAxis(series.flatMap(({ values }) => values), mayBeLog);
    for (const mark of ticks(0, duration, 8)) this.label(this.x(mark), bottom + 15, mark);
    for (const { values, colour, dash, width = 1.3, opacity = 1, name } of series) {
      const d = values.map((value, i) => {
        if (value === null) return "";
        const point = `${this.x(start + i * interval).toFixed(1)} ${y(value).toFixed(1)}`;
        return (values[i - 1] ?? null) === null ? `M${point}h0.1` : `L${point}`;
      }).join("");
      const path = svg(this.root, "path", {
        class: "series", d, fill: "none", stroke: colour, opacity, "stroke-width": width,
        "stroke-dasharray": dash ?? "none", "stroke-linejoin": "round",
      });
      if (name) svg(path, "title", {}, name);
    }
    this.cursor = svg(this.root, "path", { class: "cursor", stroke: INK, opacity: 0.6 });
    this.legend(series);
    this.nameAxes(start ? `Time (s), in means over ${short(interval)} s` : "Time (s)", unit);
    this.root.onclick = (event) => {
      const point = new DOMPoint(event.clientX, event.clientY);
      const { x } = point.matrixTransform(this.root.getScreenCTM().inverse());
      this.onSeek?.(((x - left) / (right - left)) * duration);
    };
  }

  markTime(time) {
    this.cursor?.setAttribute("d", `M${this.x(time)} ${this.box.top}V${this.box.bottom}`);
  }

  // A group of bars for each of `names`, with one bar from each of `series`.
  bars(series, names, across, unit) {
    this.clear();
    const { left, right, bottom } = this.box;
    const y = this.valueAxis(series.flatMap(({ values }) => values), false);
    const pitch = (right - left) / names.length, width = Math.min(0.8 * pitch, 150) / series.length;
    names.forEach((name, group) => {
      const middle = left + (group + 0.5) * pitch;
      this.label(middle, bottom + 15, name);
      series.forEach(({ values, colour, label }, i) => {
        const value = values[group], x = middle + (i - series.length / 2) * width;
        if (value === null) return;
        const bar = { x, y: y(value), width: width - 1, height: bottom - y(value), fill: colour };
        svg(svg(this.root, "rect", bar), "title", {}, `${label}: ${short(value)}`);
      });
    });
    this.legend(series);
    this.nameAxes(across, unit);
  }

  // A square of shares from 0 to 1. Null is left blank.
  matrix(rows, across, up, meaning) {
    this.clear();
    Object.assign(this.box, { top: 6, right: WIDTH - 80 });
    const { left, right, top, bottom } = this.box, count = rows.length;
    const [width, height] = [(right - left) / count, (bottom - top) / count];
    const most = extent(rows.flat())[1] || 1;
    svg(this.root, "path", { d: `M${left} ${top}V${bottom}H${right}V${top}Z`, stroke: GRID, fill: "none" });
    rows.forEach((row, r) => {
      if (r % Math.ceil(count / 13) === 0) {
        this.label(left - 6, top + (r + 0.5) * height + 4, r, "end");
        this.label(left + (r + 0.5) * width, bottom + 15, r);
      }
      row.forEach((value, c) => {
        if (value === null) return;
        const [x, y] = [left + c * width, top + r * height];
        const cell = { class: "cell", x, y, width, height, fill: `rgb(${shade(value / most)})` };
        svg(svg(this.root, "rect", cell), "title", {}, `${r} gives ${c} a weight of ${value}`);
        const fill = value > 0.55 * most ? "white" : INK;
        if (count <= 12) this.label(x + width / 2, y + height / 2 + 4, value.toFixed(2), "middle", { fill });
      });
    });
    const step = (bottom - top) / 40;
    for (let i = 0; i < 40; i++) {
      const y = bottom - (i + 1) * step, fill = `rgb(${shade(i / 39)})`;
      svg(this.root, "rect", { x: right + 12, y, width: 12, height: step + 0.5, fill });
    }
    for (const mark of ticks(0, most, 5)) {
      this.label(right + 28, bottom - (mark / most) * (bottom - top) + 4, mark, "start");
    }
    const transform = `translate(${WIDTH - 6} ${(top + bottom) / 2}) rotate(-90)`;
    this.label(0, 0, meaning, "middle", { transform });
    this.nameAxes(across, up);
  }
}
