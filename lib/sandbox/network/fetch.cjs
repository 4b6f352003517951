// Preloaded into Node in a sandbox. Its fetch() ignores the proxy variables, and the proxy is the
// only way out. Nothing is loaded before the first call to a host other than the sandbox itself.
"use strict";

const DISPATCHERS = [2, 1].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));
const direct = globalThis.fetch;
const gateway = process.env.NIGHTSHIFT_GATEWAY;
let builtIn, tunnelled;

function connect({ protocol, hostname, port, servername }, done) {
  const secure = protocol === "https:";
  const host = hostname.includes(":") && hostname[0] !== "[" ? `[${hostname}]` : hostname;
  const path = `${host}:${port || (secure ? 443 : 80)}`;

  if (isLocal(host)) {
    const options = { host: hostname.replace(/[[\]]/g, ""), port: port || (secure ? 443 : 80) };
    return ready(require(secure ? "node:tls" : "node:net").connect(options), secure, done);
  }
  require("node:http")
    .request(gateway, { method: "CONNECT", path, agent: false })
    .on("error", done)
    .on("connect", (reply, socket) => {
      if (reply.statusCode !== 200) {
        socket.destroy();
        done(new Error(reply.statusMessage));
      } else if (secure) {
        const name = servername || (require("node:net").isIP(hostname) ? undefined : hostname);
        ready(require("node:tls").connect({ socket, host: hostname, servername: name }), true, done);
      } else {
        done(null, socket);
      }
    })
    .end();
}

function ready(socket, secure, done) {
  socket.once("error", done).once(secure ? "secureConnect" : "connect", () => {
    socket.off("error", done);
    done(null, socket);
  });
}

function isLocal(host) {
  return /^(localhost|.*\.localhost|127\.0\.0\.1|\[::1\]|0\.0\.0\.0)$/.test(host);
}

function leavesSandbox(resource) {
  try {
    const url = new URL(resource?.url ?? resource);
    return /^https?:$/.test(url.protocol) && !isLocal(url.hostname);
  } catch {
    return false;
  }
}

// A dispatcher that the program chose, such as a mock or a proxy of its own, is left alone.
function dispatcher() {
  void globalThis.Request; // This loads Node's own client, which sets the global dispatcher.
  const current = DISPATCHERS.map((name) => globalThis[name]).find(Boolean);
  if (current?.constructor.name !== "Agent") return undefined;
  if (current !== builtIn) [builtIn, tunnelled] = [current, new current.constructor({ connect })];
  return tunnelled;
}

if (direct && gateway) {
  globalThis.fetch = function fetch(resource, options = undefined) {
    const chosen = !options?.dispatcher && leavesSandbox(resource) && dispatcher();
    return direct(resource, chosen ? { ...options, dispatcher: chosen } : options);
  };
}
