// The URL is the only state. Links, controls and clicks on figures change it, and it redraws the page.
(() => {
  const prefix = () => JSON.parse(document.getElementById("_dash-config").textContent).requests_pathname_prefix;
  macau.address = () => location.pathname.slice(prefix().length) + location.search;
  let requested;
  // The options that all pages about a fit share. They are kept here over a visit to Jobs or Data.
  let sharedQuery = "";
  // The id of the panel that shows what was just clicked.
  let revealing;

  // The list that is being typed into, which a redraw would empty.
  let typing;

  const isLoading = () => "loading" in document.body.dataset;

  function request() {
    requested = macau.address();
    revealing = undefined;
    // The style sheet takes the old view's links out of use, and on leaving its page, its controls too.
    document.body.dataset.loading = document.body.dataset.page === location.pathname ? "view" : "page";
    macau.set("address", requested);
    macau.redraw();
  }

  function sharedOptions() {
    const current = new URLSearchParams(location.search);
    // While a reply is awaited, the address is ahead of what was drawn.
    if (isLoading() && current.has("dataset")) {
      const names = document.getElementById("navigation").dataset.shared.split(" ");
      sharedQuery = `${new URLSearchParams([...current].filter(([name]) => names.includes(name)))}`;
    }
    return new URLSearchParams(sharedQuery);
  }

  macau.forgetCohort = () => (sharedQuery = "");
  macau.redraw = () => {
    macau.set("window", (drawnFor = innerWidth));
    macau.set("redraw", Math.random());
  };
  macau.sharedOptions = sharedOptions;
  macau.reveal = (clicked) => (revealing = clicked.closest("[data-reveals]")?.dataset.reveals);

  macau.go = (href) => {
    const url = new URL(href, location);
    if (url.href !== location.href) history.pushState(null, "", url);
    request();
  };

  macau.setOptions = (options, resets = []) => {
    const query = new URLSearchParams(resets.includes("*") ? "" : location.search);
    resets.forEach((name) => query.delete(name));
    for (const [name, value] of Object.entries(options)) {
      const values = [value ?? ""].flat();
      query.delete(name);
      (values.length ? values : [""]).forEach((item) => query.append(name, item));
    }
    macau.go(`?${query}`);
  };

  addEventListener("popstate", () => macau.address() !== requested && request());

  document.addEventListener("click", (event) => {
    const link = event.target.closest("a[href]");
    const plainClick = !(event.metaKey || event.ctrlKey || event.shiftKey || event.altKey);
    if (!link || !plainClick || link.origin !== location.origin || link.hash || link.target || link.hasAttribute("download")) return;
    event.preventDefault();
    if (link.pathname !== location.pathname) scrollTo(0, 0);
    const [url, shared] = [new URL(link.href), sharedOptions()];
    if (link.dataset.keepsCohort && shared.size) {
      const own = new URLSearchParams(shared.get("within") === "subtype" ? link.dataset.recommended : "");
      url.search = new URLSearchParams([...shared, ...own]);
    }
    macau.go(url);
    macau.reveal(link);
  });

  // A phone that is turned gets figures for its new width.
  let drawnFor = innerWidth;
  addEventListener("resize", () => {
    clearTimeout(macau.resizing);
    macau.resizing = setTimeout(() => Math.abs(innerWidth - drawnFor) > drawnFor / 8 && macau.redraw(), 300);
  });

  Object.assign(dash_clientside.macau, {
    start() {
      // An address with a trailing slash would break the relative links.
      const [path, query] = macau.address().split("?");
      history.replaceState(null, "", prefix() + path.replace(/\/+$/, "").replaceAll("/", "-") + (query ? `?${query}` : ""));
      request();
    },

    // Every reply passes through here, so that none is shown under another address or over a later choice.
    paint({ asked, address, shared, title, parts, resets }, controls) {
      macau.takeChoices(controls);
      if (asked !== requested) throw dash_clientside.PreventUpdate;
      // What was reset stays named while the view is computed.
      const named = resets.length || isLoading() ? resets : dash_clientside.no_update;
      if (address) history.replaceState(null, "", prefix() + address);
      requested = macau.address();
      macau.set("address", requested);
      sharedQuery = shared ?? sharedQuery;
      document.title = title;
      const box = document.querySelector(".mantine-MultiSelect-inputField:focus");
      typing = box?.value ? [JSON.parse(box.id), { searchValue: box.value }] : undefined;
      return [...parts, named, requested];
    },

    drawn(address) {
      if (address !== requested) return;
      document.body.dataset.page = location.pathname;
      delete document.body.dataset.loading;
      if (typing && dash_component_api.getLayout(typing[0])) dash_clientside.set_props(...typing);
      const panel = document.getElementById(revealing);
      if (panel) revealing = undefined;
      requestAnimationFrame(() => panel?.scrollIntoView({ block: "nearest" }));
    },
  });
})();
