// A JupyterLab extension that adapts jupyterlab-slideshow to the lectures. It imports nothing, so
// it needs no build: the last statement is all that JupyterLab asks of a prebuilt extension.
(() => {
  const stylesheet = new URL("slides.css", document.currentScript.src);
  const config = JSON.parse(document.getElementById("jupyter-config-data").textContent);
  const presenting = () => document.body.dataset.jpDeckMode === "presenting";
  const slideType = (cell) => cell.model.getMetadata("slideshow")?.slide_type;

  // slides.css hides code by these.
  function exposeTags(notebook) {
    for (const cell of notebook.widgets) {
      cell.node.dataset.lkTags = (cell.model.getMetadata("tags") ?? []).join(" ");
    }
  }

  // The deck moves a cell at a time, so a key press can change nothing. Move a step at a time.
  function step(notebook, direction) {
    const starts = notebook.widgets.flatMap((cell, index) =>
      ["slide", "subslide", "fragment"].includes(slideType(cell)) ||
      (index === 0 && slideType(cell) !== "skip")
        ? [index]
        : [],
    );
    const current = starts.findLastIndex((index) => index <= notebook.activeCellIndex);
    notebook.activeCellIndex = starts[current + direction] ?? notebook.activeCellIndex;
    notebook.activate();
  }

  function onKey(event, notebook) {
    const direction = {
      ArrowRight: 1, ArrowDown: 1, PageDown: 1, " ": event.shiftKey ? -1 : 1,
      ArrowLeft: -1, ArrowUp: -1, PageUp: -1,
    }[event.key];
    if (!direction || event.ctrlKey || event.altKey || event.metaKey) return;
    // An editor or a control keeps its keys, except the page keys that a clicker sends.
    const inUse = event.target.closest(".cm-editor, .jupyter-widgets, .jp-Dialog, input, summary");
    if (inUse && !event.key.startsWith("Page")) return;
    event.preventDefault();
    event.stopImmediatePropagation();
    step(notebook, direction);
  }

  // What `lecturekit present` asks for: run the lecture, and show its first slide.
  async function present(app, path) {
    const panel = await app.commands.execute("docmanager:open", { path });
    await Promise.all([panel.context.ready, panel.revealed, panel.sessionContext.ready]);
    await app.commands.execute("deck:start");
    const running = app.commands.execute("notebook:run-all-cells");
    panel.content.activeCellIndex = panel.content.widgets.findIndex((c) => slideType(c) !== "skip");
    await running;
    document.body.dataset.lkPresented = path;
  }

  function activate(app) {
    const link = Object.assign(document.createElement("link"), { rel: "stylesheet" });
    link.href = stylesheet;
    document.head.append(link);

    const slides = () => {
      const content = app.shell.currentWidget?.content;
      return presenting() && content?.hasClass("jp-Notebook") ? content : null;
    };
    const update = () => slides() && exposeTags(slides());
    new MutationObserver(update).observe(document.body, { attributeFilter: ["data-jp-deck-mode"] });
    app.shell.currentChanged?.connect((_, { newValue }) => newValue?.context?.ready.then(update));
    window.addEventListener("keydown", (event) => slides() && onKey(event, slides()), true);
    if (config.lecturekitPresent) app.restored.then(() => present(app, config.lecturekitPresent));
  }

  const plugin = { id: "lecturekit:slides", autoStart: true, activate };
  (window._JUPYTERLAB ??= {}).lecturekit = {
    init() {},
    get: async () => () => ({ __esModule: true, default: plugin }),
  };
})();
