// The private Python environments on disk, which all windows share.
//
// Each install makes a new one, and nothing changes it afterwards. So an install that fails, or that runs at the
// same time as another, cannot harm the server of another window.
import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import { EXE, isProgram } from "./programs";

/** Holds the wheel's digest. It is written last, so it also says that the install has finished. */
const RECEIPT = "installed-wheel";
/** Holds an empty file, named PID@HOST, for each window that has used the environment. */
const USERS = "used-by";

export function script(environment: string, name: string): string {
  return path.join(environment, EXE ? "Scripts" : "bin", name + EXE);
}

export class Environments {
  constructor(private readonly folder: string) {}

  /** The newest first. */
  private all(): string[] {
    const names = namesIn(this.folder).sort().reverse();
    return names.map((name) => path.join(this.folder, name));
  }

  /** An install has finished before, perhaps of an older wheel. */
  get anyFinished(): boolean {
    return this.all().some((environment) => receiptOf(environment) !== undefined);
  }

  /** The newest one that holds a wheel and can still run. It is kept for as long as this window lives. */
  use(digest: string): string | undefined {
    for (const environment of this.all()) {
      const canRun = isProgram(script(environment, "python")) && isProgram(script(environment, "culens"));
      if (canRun && receiptOf(environment) === digest) {
        markAsUsed(environment);
        return environment;
      }
    }
    return undefined;
  }

  /** An empty one, to install into. */
  create(): string {
    fs.mkdirSync(this.folder, { recursive: true });
    const environment = fs.mkdtempSync(path.join(this.folder, `${Date.now()}-`));
    markAsUsed(environment);
    return environment;
  }

  finish(environment: string, digest: string): void {
    fs.writeFileSync(path.join(environment, RECEIPT), digest);
  }

  /** What cannot be removed now is tried again after the next install. */
  async remove(environment: string): Promise<void> {
    await fs.promises.rm(environment, { recursive: true, force: true }).catch(() => undefined);
  }

  /** Those that are older than this one, and whose windows have all closed. */
  async removeUnusedBefore(newer: string): Promise<void> {
    for (const environment of this.all()) {
      if (environment < newer && !namesIn(path.join(environment, USERS)).some(mayBeAlive)) {
        await this.remove(environment);
      }
    }
  }
}

function namesIn(folder: string): string[] {
  try {
    return fs.readdirSync(folder);
  } catch {
    return [];
  }
}

function receiptOf(environment: string): string | undefined {
  try {
    return fs.readFileSync(path.join(environment, RECEIPT), "utf8");
  } catch {
    return undefined;
  }
}

function markAsUsed(environment: string): void {
  fs.mkdirSync(path.join(environment, USERS), { recursive: true });
  fs.writeFileSync(path.join(environment, USERS, `${process.pid}@${os.hostname()}`), "");
}

function mayBeAlive(user: string): boolean {
  const [pid, host] = user.split("@");
  if (host !== os.hostname()) {
    return true; // the machines of a cluster share one home folder
  }
  try {
    return process.kill(Number(pid), 0); // signal 0 only asks
  } catch {
    return false;
  }
}
