// Saving a figure: PNG, SVG whose heatmap cells are real rectangles, or a bundle with its numbers.
(() => {
  const SVG = "http://www.w3.org/2000/svg";
  const [MARGIN, LEADING] = [16, 5];

  async function loadImage(source) {
    const image = new Image();
    image.src = source;
    await image.decode();
    return image;
  }

  function paint(image, width, height) {
    const context = new OffscreenCanvas(width, height).getContext("2d", { willReadFrequently: true });
    context.imageSmoothingEnabled = false;
    context.drawImage(image, 0, 0, width, height);
    return context;
  }

  function element(name, attributes) {
    const made = document.createElementNS(SVG, name);
    Object.entries(attributes).forEach(([key, value]) => made.setAttribute(key, value));
    return made;
  }

  // Plotly draws a heatmap as a bitmap. Scaled to one pixel a cell, it gives each rectangle's colour.
  async function replaceBitmap(bitmap, { x: { length: columns }, y: { length: rows } }) {
    const pixels = paint(await loadImage(bitmap.href.baseVal), columns, rows).getImageData(0, 0, columns, rows).data;
    const [left, top, fullWidth, fullHeight] = ["x", "y", "width", "height"].map((name) => +bitmap.getAttribute(name));
    const [width, height] = [fullWidth / columns, fullHeight / rows];
    const cells = element("g", { class: "cells", "shape-rendering": "crispEdges" });
    for (let cell = 0; cell < rows * columns; cell++) {
      const [red, green, blue, alpha] = pixels.subarray(4 * cell, 4 * cell + 4);
      const [x, y] = [left + (cell % columns) * width, top + Math.floor(cell / columns) * height];
      if (alpha) cells.append(element("rect", { x, y, width, height, fill: `rgb(${red},${green},${blue})` }));
    }
    bitmap.replaceWith(cells);
  }

  // SVG does not wrap text. A word that is too long for a line is broken too.
  function wrapped(text, font, width) {
    const context = Object.assign(new OffscreenCanvas(1, 1).getContext("2d"), { font });
    const lines = [""];
    for (const word of text.match(/\S{1,40}\s*/gu) ?? []) {
      if (context.measureText(lines.at(-1) + word).width > width) lines.push("");
      lines[lines.length - 1] += word;
    }
    return lines;
  }

  function heading({ title, caption }, { family, size: font }, width) {
    const lines = [[title, 600, font + 2], [caption, 400, Math.min(font, 12)]].flatMap(([text, weight, size]) =>
      wrapped(text, `${weight} ${size}px ${family}`, width).map((line) => ({ line, weight, size })));
    let y = 6;
    return lines.map(({ line, weight, size }) => {
      const place = { x: MARGIN, y: (y += size + LEADING) };
      const text = element("text", { ...place, class: "heading", "font-size": size, "font-weight": weight, "font-family": family });
      text.textContent = line;
      return text;
    });
  }

  async function draw(button) {
    const plot = button.closest("section").querySelector(".js-plotly-plot");
    if (!plot) return {};
    const [width, height] = [+button.dataset.width || Math.max(plot.clientWidth, 760), plot.clientHeight];
    const text = await Plotly.toImage(plot, { format: "svg", width, height, imageDataOnly: true });
    const inner = new DOMParser().parseFromString(text, "image/svg+xml").documentElement;
    const bitmap = inner.querySelector(".heatmaplayer image");
    if (bitmap) {
      await replaceBitmap(bitmap, plot.data[0]);
      // The outline of the selected cell belongs to the page.
      inner.querySelectorAll(".shapelayer path").forEach((outline) => outline.remove());
    }
    // With room to spare, as another program may draw the text in a wider font.
    const headings = heading(button.dataset, plot.layout.font, 0.9 * width - 2 * MARGIN);
    const top = +headings.at(-1).getAttribute("y") + 10;
    const body = element("g", { transform: `translate(0,${top})` });
    body.append(...inner.childNodes);
    const size = { width, height: height + top };
    const whole = element("svg", { ...size, viewBox: `0 0 ${size.width} ${size.height}` });
    whole.append(element("rect", { ...size, fill: "#fff" }), ...headings, body);
    const markup = new XMLSerializer().serializeToString(whole);
    const image = await loadImage(`data:image/svg+xml,${encodeURIComponent(markup)}`);
    const scale = Math.min(3, 16000 / size.height);
    const png = await paint(image, scale * size.width, scale * size.height).canvas.convertToBlob();
    return { svg: new Blob([markup], { type: "image/svg+xml" }), png };
  }

  macau.actions.saveFigure = async ({ format, name }, button) => macau.save((await draw(button))[format], `${name}.${format}`);

  macau.actions.saveBundle = async ({ url, name }, button) => {
    const body = new FormData();
    Object.entries(await draw(button)).forEach(([format, blob]) => body.append(format, blob));
    const response = await fetch(url, { method: "POST", body });
    if (!response.ok) throw new Error(await response.text());
    macau.save(await response.blob(), `${name}.zip`);
  };
})();
