// What components/grid.py asks of AG Grid by name.
window.dashAgGridFunctions = {
  fixed: (value, digits) => value?.toFixed(digits).replace(/^-(?=[0.]+$)/, "").replace("-", "−") ?? "",
  probability: (value) => (value >= 0.001 ? value.toPrecision(2) : value?.toExponential(0)) ?? "",
};

window.dashAgGridComponentFunctions = {
  Text({ value, data, colDef }) {
    const [text, ...asides] = colDef.wrapText ? value.split("\n") : [value];
    const href = data[`${colDef.field}link`];
    const lead = href ? React.createElement("a", { href }, text) : text;
    return React.createElement(React.Fragment, null, lead, ...asides.map((aside) => React.createElement("small", null, aside)));
  },
  Badge: ({ value, tones }) => React.createElement("span", { className: `badge ${tones[value] ?? ""}` }, value),
};

// The grid moves focus from cell to cell, so Enter on a cell follows its link.
document.addEventListener("keydown", ({ key, target }) => {
  if (key === "Enter" && target.matches(".ag-cell")) target.querySelector("a")?.click();
});
