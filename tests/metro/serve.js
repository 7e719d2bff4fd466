// Serves Metro's real inspector proxy on loopback, and prints its port.
//
//   --port PORT
//   --one-debugger        a new debugger evicts the old, also from an app that could serve both
//   --expo FOLDER         with the middleware of the @expo/cli that is unpacked there
//   --relay drop|stall    what becomes of a connection to Expo's relay
const http = require('node:http');
const {parseArgs} = require('node:util');

const {values: options} = parseArgs({
  options: {port: {type: 'string'}, 'one-debugger': {type: 'boolean'}, expo: {type: 'string'}, relay: {type: 'string'}},
});

function plainProxy(serverBaseUrl) {
  return require('@react-native/dev-middleware').createDevMiddleware({
    serverBaseUrl,
    unstable_experiments: {enableStandaloneFuseboxShell: !options['one-debugger']},
    // The default launcher downloads a desktop shell.
    unstable_toolLauncher: {
      launchDebuggerAppWindow: async () => {},
      launchDebuggerShell: async () => {},
      prepareDebuggerShell: async () => ({code: 'not_implemented'}),
    },
  });
}

function expoProxy(serverBaseUrl) {
  // Otherwise it downloads that shell too.
  process.env.EXPO_UNSTABLE_HEADLESS = '1';
  const {createDebugMiddleware} = require(`${options.expo}/build/src/start/server/metro/debugging/createDebugMiddleware`);
  const silentReporter = new Proxy({}, {get: () => () => {}});
  const made = createDebugMiddleware({serverBaseUrl, reporter: silentReporter});
  return {middleware: made.debugMiddleware, websocketEndpoints: made.debugWebsocketEndpoints};
}

const server = http.createServer().listen(Number(options.port), '127.0.0.1', () => {
  const {port} = server.address();
  const {middleware, websocketEndpoints} = (options.expo ? expoProxy : plainProxy)(`http://127.0.0.1:${port}`);
  server.on('request', (request, response) => middleware(request, response, () => response.writeHead(404).end()));
  server.on('upgrade', (request, socket, head) => {
    const path = request.url.split('?')[0];
    const [endpoint, fault] = [websocketEndpoints[path], path === '/inspector/network' && options.relay];
    if (fault === 'stall') return socket.on('error', () => {});
    if (!endpoint || fault === 'drop') return socket.destroy();
    endpoint.handleUpgrade(request, socket, head, (client) => endpoint.emit('connection', client, request));
  });
  console.log(port);
});

// A test that is killed leaves no server behind.
process.stdin.resume().on('end', () => process.exit());
