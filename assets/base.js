// What the other scripts share. Dash loads assets in alphabetical order, so this one runs first.
window.dash_clientside ??= {};
window.dash_clientside.macau = {};

window.macau = {
  // A button made by components.elements.button runs the action that it names.
  actions: {
    async copyLink() {
      if (navigator.clipboard) {
        await navigator.clipboard.writeText(location.href);
        macau.toast("Link copied");
      } else {
        // Browsers offer the clipboard only over HTTPS or on localhost.
        prompt("Copy this link", location.href);
      }
    },

    toggleTheme() {
      const key = "mantine-color-scheme-value";
      const newValue = document.documentElement.dataset.mantineColorScheme === "dark" ? "light" : "dark";
      localStorage.setItem(key, newValue);
      dispatchEvent(new StorageEvent("storage", { key, newValue, storageArea: localStorage }));
    },
  },

  set(store, data) {
    dash_clientside.set_props(store, { data });
  },

  save(blob, name) {
    const href = URL.createObjectURL(blob);
    Object.assign(document.createElement("a"), { href, download: name }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60000);
  },

  toast(text) {
    const toast = document.getElementById("toast");
    toast.textContent = text;
    clearTimeout(macau.toastTimer);
    macau.toastTimer = setTimeout(() => (toast.textContent = ""), 2000 + 60 * text.length);
  },
};

document.addEventListener("click", async (event) => {
  const button = event.target.closest("[data-action]");
  try {
    await macau.actions[button?.dataset.action]?.(button.dataset, button);
  } catch (error) {
    macau.toast(error.message);
  }
});
