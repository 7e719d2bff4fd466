// Serves Metro's real inspector proxy on loopback, and prints its port.
// Usage: node serve.js PORT [--expo-relay]
const http = require('node:http');
const {createRequire} = require('node:module');
const {createDevMiddleware} = require('@react-native/dev-middleware');

// The default launcher downloads a desktop shell.
const idleLauncher = {
  launchDebuggerAppWindow: async () => {},
  launchDebuggerShell: async () => {},
  prepareDebuggerShell: async () => ({code: 'not_implemented'}),
};

const server = http.createServer().listen(Number(process.argv[2]), '127.0.0.1', () => {
  const {port} = server.address();
  const {middleware, websocketEndpoints} = createDevMiddleware({
    serverBaseUrl: `http://127.0.0.1:${port}`,
    unstable_toolLauncher: idleLauncher,
  });
  if (process.argv.includes('--expo-relay')) {
    const {Server} = createRequire(require.resolve('@react-native/dev-middleware'))('ws');
    websocketEndpoints['/inspector/network'] = new Server({noServer: true});
  }
  server.on('request', middleware);
  server.on('upgrade', (request, socket, head) => {
    const endpoint = websocketEndpoints[request.url.split('?')[0]];
    if (!endpoint) return socket.destroy();
    endpoint.handleUpgrade(request, socket, head, (client) => endpoint.emit('connection', client, request));
  });
  console.log(port);
});

// A test that is killed leaves no server behind.
process.stdin.resume().on('end', () => process.exit());
