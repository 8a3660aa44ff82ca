// Turning a change to a control, or a click on a figure, into options of the address.
(() => {
  // A number box holds whatever was typed.
  function clamped({ value, min, max = Infinity }) {
    return min === undefined || value === "" || value == null ? value : Math.min(Math.max(Number(value) || 0, min), max);
  }

  // Each control carries the value that the address gave it, which tells a person's change from a redraw.
  macau.takeChoices = (controls) => {
    for (const id of controls) {
      const props = dash_component_api.getLayout(id)?.props;
      const chosen = JSON.stringify(props?.value ?? null);
      if (!props || chosen === JSON.stringify(JSON.parse(props["data-drawn"]))) continue;
      dash_clientside.set_props(id, { "data-drawn": chosen });
      // The address is ahead of what was drawn while a reply is awaited.
      const current = new URLSearchParams(location.search);
      const kept = Object.entries(JSON.parse(props["data-keeps"])).map(([name, drawn]) => [name, current.get(name) || drawn]);
      macau.setOptions({ ...Object.fromEntries(kept), [id.option]: clamped(props) }, props["data-resets"].split(" "));
    }
  };

  Object.assign(dash_clientside.macau, {
    optionChanged() {
      macau.takeChoices(dash_clientside.callback_context.inputs_list[0].map(({ id }) => id));
    },

    graphClicked() {
      const clicked = dash_clientside.callback_context.inputs_list[0].find(({ value }) => value);
      if (!clicked) return;
      // Cleared, so that a second click on the same point counts too.
      dash_clientside.set_props(clicked.id, { clickData: null });
      const [point] = clicked.value.points;
      const plot = document.querySelector(`#panel-${clicked.id.graph.split("/")[1]} .js-plotly-plot`);
      if (plot.layout.meta) {
        const { rows, columns } = JSON.parse(plot.layout.meta);
        macau.setOptions({ ...rows[point.y], ...columns[point.x] });
        macau.reveal(plot);
      } else if (typeof point.customdata === "string") {
        scrollTo(0, 0);
        macau.go(point.customdata);
      }
    },
  });
})();
