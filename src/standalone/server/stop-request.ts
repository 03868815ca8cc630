import { PRODUCT } from '../../core/common/product';

const PARENT_CHECK_INTERVAL = 200;

/** Whether this process is the `npm start` of a clone. */
export function isNpmStart(): boolean {
  const { npm_lifecycle_event: script, npm_package_name: name } = process.env;
  return script === 'start' && name === PRODUCT.name;
}

/** Resolves when the server is told to stop. */
export function stopRequest(): Promise<unknown> {
  return new Promise((resolve) => {
    // Every signal, not only the first: a terminal and npm each pass on the same Ctrl-C.
    process.on('SIGTERM', resolve).on('SIGINT', resolve);
    if (!isNpmStart()) return;
    // npm passes a signal to its shell, and dash dies of it without passing it on. We would stay
    // behind, holding the port and the database.
    const parent = process.ppid;
    setInterval(() => process.ppid !== parent && resolve(undefined), PARENT_CHECK_INTERVAL).unref();
  });
}
