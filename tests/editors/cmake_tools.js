// A stand-in for CMake Tools. It keeps the habits of the real one that a user of its API can trip over.
const vscode = require("vscode");
const descriptions = require("./projects.json");

const CONFIGURE_PRESET = 1;
const BUILD_PRESET = 2;

exports.activate = () => {
  const activeProjectChanged = new vscode.EventEmitter();
  const item = vscode.window.createStatusBarItem();
  let listeners = 0;
  const count = (change) => {
    listeners += change;
    item.text = `listeners ${listeners}.`;
    item.show();
  };
  const counted = (emitter) => (listener) => {
    const subscription = emitter.event(listener);
    count(1);
    return new vscode.Disposable(() => {
      subscription.dispose();
      count(-1);
    });
  };
  const projects = descriptions.map((description) => ({
    ...description,
    selected: description.builds[0],
    driverFolder: description.builds[0].path,
    codeModelChanged: new vscode.EventEmitter(),
    selectionChanged: new vscode.EventEmitter(),
  }));
  let active = projects[0];

  const wrap = (project) => ({
    useCMakePresets: project.presets,
    get configurePreset() {
      return project.presets ? { binaryDir: project.selected.path } : undefined;
    },
    onCodeModelChanged: counted(project.codeModelChanged),
    onSelectedConfigurationChanged: counted(project.selectionChanged),
    getBuildDirectory: async () => project.driverFolder,
    getActiveBuildType: async () => project.selected.config,
  });

  const select = (project, build) => {
    const isInTheSameFolder = build.path === project.selected.path;
    project.selected = build;
    if (project !== active) {
      active = project;
      activeProjectChanged.fire(vscode.Uri.file(project.source));
    }
    if (project.presets) {
      // A preset is announced before the driver has it, and no configure need follow.
      project.selectionChanged.fire(isInTheSameFolder ? BUILD_PRESET : CONFIGURE_PRESET);
    } else {
      // A variant is not announced, but its configure is.
      project.driverFolder = build.path;
      project.codeModelChanged.fire();
    }
  };
  vscode.commands.registerCommand("cmake.select", async () => {
    const items = projects.flatMap((project) => project.builds.map((build) => ({ label: build.name, project, build })));
    const picked = await vscode.window.showQuickPick(items);
    select(picked.project, picked.build);
  });
  // It does so for each editor, whether the project has changed or not.
  vscode.window.onDidChangeActiveTextEditor(() => activeProjectChanged.fire(vscode.Uri.file(active.source)));

  const api = {
    onActiveProjectChanged: activeProjectChanged.event,
    getActiveFolderPath: () => active.source,
    // A new object each time. For a folder with several projects, it is the first.
    getProject: async (uri) => {
      const project = projects.find(({ source }) => source === uri.fsPath || source.startsWith(`${uri.fsPath}/`));
      return project && wrap(project);
    },
  };
  return { getApi: () => api };
};
