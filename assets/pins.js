// Pinning a view with a note, changing a collection, and exporting its report.
(() => {
  const byId = (id) => document.getElementById(id);
  // What the open dialog does with its form.
  let saving;

  async function put(path, body) {
    const response = await fetch(path, { method: "PUT", body: JSON.stringify(body) });
    if (response.ok) return response;
    // Someone else's change came first. The error carries their note.
    throw response.status === 412 ? Object.assign(new Error(), await response.json()) : new Error(await response.text());
  }

  // The page is redrawn after a refusal too, as that means that it is out of date.
  const edit = (collection, change) => put("collections/edits", { collection, edit: change }).finally(macau.redraw);

  function open(title, { collection, note, isPinning }, save) {
    const form = byId("pin-form");
    if (!form.collection) {
      const input = Object.assign(document.createElement("input"), { name: "collection", required: true, maxLength: 100, autocomplete: "off" });
      input.setAttribute("list", "pin-names");
      byId("pin-collection").append(input);
    }
    [form.collection.value, form.note.value, saving] = [collection, note, save];
    [byId("pin-title").textContent, byId("pin-problem").textContent] = [title, ""];
    byId("pin-collection").hidden = !isPinning;
    byId("pin").showModal();
    (collection ? form.note : form.collection).focus();
  }

  document.addEventListener("submit", async (event) => {
    if (event.target.id !== "pin-form") return;
    event.preventDefault();
    try {
      await saving(event.target.collection.value, event.target.note.value);
      byId("pin").close();
    } catch (error) {
      byId("pin-problem").textContent = error.message;
    }
  }, true);

  Object.assign(macau.actions, {
    async pinView() {
      const address = macau.address();
      const names = await (await fetch("collections")).json();
      const last = localStorage.getItem("macau-collection");
      byId("pin-names").replaceChildren(...names.map((name) => new Option(name)));
      open("Pin this view", { collection: names.includes(last) ? last : "", note: "", isPinning: true }, async (collection, note) => {
        const { name, link } = await (await put("collections/pins", { collection, address, note })).json();
        localStorage.setItem("macau-collection", name);
        macau.toast(`Pinned to “${name}”. It is under Saved. `);
        byId("toast").append(Object.assign(document.createElement("a"), { href: link, textContent: "Open it" }));
      });
    },

    editNote({ collection, pin, seen }) {
      open("Edit the note", { collection, note: seen }, (_, note) =>
        edit(collection, { action: "annotate", pin, note, seen }).catch((error) => {
          // Their note is now on show beside this one, so saving again replaces it knowingly.
          seen = error.note ?? seen;
          throw error;
        }));
    },

    closePin: () => byId("pin").close(),
    movePin: ({ collection, pin, by }) => edit(collection, { action: "move", pin, by: +by }),
    removePin: ({ collection, pin, seen }) => edit(collection, { action: "remove", pin, seen }),

    async restoreVersion({ collection, version, seen }) {
      await edit(collection, { action: "restore", version: +version, seen: +seen });
      macau.setOptions({ version: "" });
    },

    async saveReport({ collection, version }) {
      const response = await fetch(`collections/report?${new URLSearchParams({ collection, version, server: new URL(".", location) })}`);
      if (response.status === 409) return macau.setOptions({ report: true });
      if (!response.ok) throw new Error(await response.text());
      macau.save(await response.blob(), `${collection}.html`);
    },
  });
})();
