// The Data page: sending files, correcting the report, and confirming an import, a pool or a deletion.
(() => {
  // A redraw would lose the progress bars, so it waits for the last file that is on its way.
  let sending = 0;
  let busy = false;

  // The second click of a double click comes while the first is answered, or while the page is redrawn after it.
  const once = (action) => async (data) => {
    if (busy || "loading" in document.body.dataset) return;
    busy = true;
    await action(data).finally(() => (busy = false));
  };

  // The id behind this page's uploads, one for each kind of import.
  const visit = () => document.querySelector("[data-visit]").dataset.visit;

  async function ask(method, path, body) {
    const response = await fetch(path, { method, body });
    if (!response.ok) throw new Error(await response.text());
    return response.text();
  }

  function put(path, file, onProgress) {
    return new Promise((resolve, reject) => {
      // Not fetch, which does not report the progress of an upload.
      const request = new XMLHttpRequest();
      request.open("PUT", `${path}?name=${encodeURIComponent(file.name)}`);
      request.upload.onprogress = ({ loaded, total }) => onProgress(loaded / total || 0);
      request.onload = () => (request.status < 300 ? resolve() : reject(new Error(request.responseText)));
      request.onerror = () => reject(new Error(`${file.name} could not be sent. Check the connection, and try again.`));
      request.send(file);
    });
  }

  const corrections = () => JSON.parse(new URLSearchParams(location.search).get("options") || "{}");
  const written = (options) => (Object.keys(options).length ? JSON.stringify(options) : "");

  // What was said about a file's columns does not hold for the one that replaces it.
  function fileChanged(role, upload) {
    const options = corrections();
    for (const name of ["rows", "columns", "sheets"]) delete options[name]?.[role];
    if (role === "response" || role === "combinations") {
      for (const name of ["measure", "overrule", "replicates", "synergy", "where"]) delete options[name];
    }
    if (role === "expression") delete options.scale, delete options.keep_expression;
    const query = new URLSearchParams(location.search);
    query.set("upload", upload);
    query.set("options", written(options));
    query.delete("attempt");
    query.delete("imported");
    history.replaceState(null, "", `?${query}`);
  }

  async function send(slot, file) {
    const { upload, limit } = slot.closest("[data-upload]").dataset;
    const kind = slot.querySelector("input")?.value.trim();
    const role = slot.dataset.role + (kind ?? "");
    const [bar, page, visited] = [slot.querySelector("progress"), location.pathname, visit()];
    sending++;
    try {
      if (kind === "") throw new Error("First name this kind of features, such as fingerprints.");
      if (file.size > limit) throw new Error(`${file.name} is over ${limit / 1e9} GB, which is the limit. Gzip it.`);
      slot.dataset.sending = "";
      await put(`uploads/${upload}/${encodeURIComponent(role)}`, file, (share) => (bar.value = share));
      if (location.pathname === page) fileChanged(role, visited);
    } catch (error) {
      macau.toast(error.message);
    }
    delete slot.dataset.sending;
    if (--sending === 0 && location.pathname === page) macau.go(location.href);
  }

  async function store(path, form, what) {
    const [name, title] = ["name", "title"].map((field) => document.getElementById(`${form}-${field}`).value.trim());
    await ask("PUT", path, JSON.stringify({ ...what, name, title }));
    scrollTo(0, 0);
    macau.go(`data?upload=${visit()}&imported=${name}`);
  }

  Object.assign(macau.actions, {
    chooseFile(_, button) {
      const picker = Object.assign(document.createElement("input"), { type: "file" });
      picker.onchange = () => picker.files[0] && send(button.closest("[data-role]"), picker.files[0]);
      picker.click();
    },

    async removeFile(_, button) {
      const [{ upload }, { role }] = ["[data-upload]", "[data-role]"].map((outer) => button.closest(outer).dataset);
      await ask("DELETE", `uploads/${upload}/${encodeURIComponent(role)}`);
      fileChanged(role, visit());
      macau.go(location.href);
    },

    readFiles({ attempt }) {
      if (sending) throw new Error("A file is still on its way.");
      macau.setOptions({ attempt });
    },

    async discardUpload({ id }) {
      await ask("DELETE", `uploads/${id}`);
      macau.setOptions({}, ["options", "attempt"]);
    },

    confirmImport: once(({ task }) => store("library", "import", { task: JSON.parse(task) })),

    confirmPool: once(({ datasets }) => store("library/pools", "pool", { datasets: JSON.parse(datasets) })),

    redoImport: once(async ({ name }) => {
      const upload = visit();
      const kind = await ask("PUT", `library/${name}/redo/${upload}`);
      scrollTo(0, 0);
      macau.go(`data?kind=${kind}&upload=${upload}`);
    }),

    deleteStored: once(async ({ name }) => {
      await ask("DELETE", `library/${name}`);
      macau.toast(`Deleted ${name}`);
      macau.forgetCohort();
      macau.setOptions({}, ["delete", "imported"]);
    }),
  });

  for (const type of ["dragover", "drop"]) {
    document.addEventListener(type, (event) => {
      if (!document.querySelector("[data-upload]") || !event.dataTransfer.types.includes("Files")) return;
      // Also beside a slot, where the browser would leave the page to show the file.
      event.preventDefault();
      const slot = event.target.closest("[data-role]");
      if (type === "drop" && slot && event.dataTransfer.files[0]) send(slot, event.dataTransfer.files[0]);
    });
  }

  addEventListener("beforeunload", (event) => sending && event.preventDefault());

  // A match by hand has two lists, and counts once both have a choice.
  function matchByHand(options, lists) {
    for (const side of ["line", "drug"]) {
      const [name, match] = ["name", "match"].map(
        (part) => lists.find(({ path }) => path.join() === `pair,${side},${part}`)?.value,
      );
      if (name && match) (options[`${side}_matches`] ??= {})[JSON.parse(name)] = JSON.parse(match);
    }
  }

  // Each list in the report carries its place among the options, and the value that it was drawn with.
  dash_clientside.macau.importCorrected = () => {
    const lists = dash_clientside.callback_context.inputs_list[0].map(({ id, value }) => ({
      path: JSON.parse(id.correction),
      drawn: id.drawn,
      value,
    }));
    const options = corrections();
    matchByHand(options, lists);
    for (const { path, drawn, value } of lists) {
      if (Array.isArray(value)) {
        if (JSON.stringify(value) !== JSON.stringify(JSON.parse(drawn))) options[path[0]] = value;
      } else if ((value ?? "") === drawn || path[0] === "pair") {
        continue;
      } else if (path[0] === "measure") {
        // A measure comes with whether it overrules the file.
        delete options.measure, delete options.overrule;
        Object.assign(options, JSON.parse(value || "{}"));
      } else {
        const holder = path.slice(0, -1).reduce((outer, name) => (outer[name] ??= {}), options);
        if (value) holder[path.at(-1)] = JSON.parse(value);
        else delete holder[path.at(-1)];
      }
    }
    if (written(options) !== written(corrections())) macau.setOptions({ options: written(options) });
  };
})();
