import { REPLAY_ORIGIN, type Route } from "./player.js";

/** The gateway listens there, for compactors with a client of their own. */
const LOOPBACK = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;
const MISS_HEADER = "x-foldcheck-miss";

const waiting = new Map<string, Parameters<Route>[1]>();
let requests = 0;
let users = 0;

/** Sends only the hash: nock's own matching of bodies takes seconds a request once they are large and out of order. */
export const nockRoute: Route = async (hash, take) => {
  const id = String(requests++);
  waiting.set(id, take);
  try {
    const response = await fetch(`${REPLAY_ORIGIN}/${id}/${hash}`);
    return response.headers.has(MISS_HEADER) ? undefined : response;
  } finally {
    waiting.delete(id);
  }
};

/**
 * Runs `body` with the network off and `nockRoute` on. All tests share one interceptor, since tests that each
 * add and clean their own break one another when they run side by side.
 */
export async function offline<T>(body: () => Promise<T>): Promise<T> {
  const { default: nock } = await import("nock");
  if (users++ === 0) {
    if (!nock.isActive()) nock.activate();
    nock.disableNetConnect();
    nock.enableNetConnect(LOOPBACK);
    nock(REPLAY_ORIGIN)
      .persist()
      .get(() => true)
      .reply((path) => {
        const [, id = "", hash = ""] = path.split("/");
        return waiting.get(id)?.(hash) ?? [404, "", { [MISS_HEADER]: "1" }];
      });
  }
  try {
    return await body();
  } finally {
    if (--users === 0) {
      nock.cleanAll();
      nock.enableNetConnect();
      nock.restore();
    }
  }
}
